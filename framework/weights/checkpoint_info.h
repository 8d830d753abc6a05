#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/codec.h"

namespace retort {

inline constexpr int64_t kCheckpointFormat = 1;

// Higher is better. A value that is not finite ranks last.
double merit_of(std::string_view metric, double value);

// How one model did on one dataset.
struct Score {
  std::string model;
  int64_t samples = 0;
  // Such as loss and top1.
  NamedList<double> values = {};
  // The value that decides which score is best.
  std::string ranked_by = {};
  // Each class's top1, or NaN where it has no samples. Checkpoints do not keep it.
  std::vector<double> by_class = {};

  void declare(Keys& keys);

  std::optional<double> value(std::string_view name) const;
  double merit() const;
  // Such as "top1 91.20  loss 0.2511".
  std::string describe() const;
};

// The name under which a model's moving average is scored.
inline std::string ema_name(const std::string& model) { return model + ".ema"; }

// A checkpoint's info.yaml.
struct CheckpointInfo {
  int64_t format = kCheckpointFormat;
  int64_t step = 0;
  std::string stage;
  int64_t stage_step = 0;
  int64_t epoch = 0;
  std::vector<std::string> models;
  std::vector<std::string> changed;
  std::vector<std::string> training;
  std::vector<std::string> redesigned;
  std::vector<Score> scores;
  std::string time;
  // For people to read.
  ConfigNode rates = ConfigNode::map();
  ConfigNode setup = ConfigNode::map();
  ConfigNode versions = ConfigNode::map();

  void declare(Keys& keys);
  ConfigNode tree() const;

  const Score* score_of(std::string_view model) const;
};

ConfigNode tree_of(const Score& score);

}  // namespace retort
