#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "weights/named_tensors.h"

namespace retort {

class Keys;

struct Renaming {
  std::string from;
  std::string to;

  void declare(Keys& keys);
};

// A model's `weights`: where they come from, and which of them to take.
struct WeightsSource {
  static constexpr std::string_view kShorthand = "path";

  std::string path;
  std::string model;
  std::string which;  // Empty for a run's last weights.
  int64_t average = 1;
  std::string sha256;
  std::string prefix;
  std::vector<Renaming> rename;
  std::vector<std::string> modules;
  std::vector<std::string> skip;
  bool strict = true;
  Location where;

  void declare(Keys& keys);

  // `weights: random`, which says that an untrained model is meant.
  bool is_random() const { return path == "random"; }
  bool is_local() const;
  // Such as "runs/kd (model student, best)".
  std::string describe() const;

  // Fetches and reads the tensors, and applies `prefix` and `rename`.
  NamedTensors read() const;
};

}  // namespace retort
