#pragma once

#include "core/text.h"
#include "train/model_config.h"
#include "train/stage_config.h"
#include "train/store_config.h"

namespace retort {

struct EmaConfig {
  static constexpr std::string_view kShorthand = "decay";

  double decay = 0.999;
  bool warmup = false;

  void declare(Keys& keys);
};

struct CheckpointConfig {
  std::optional<int64_t> every_steps;
  int64_t keep_last = 5;
  int64_t keep_best = 1;

  void declare(Keys& keys);
};

struct DistributedConfig {
  bool sync_batch_norm = false;
  std::string gradients = "fp32";

  void declare(Keys& keys);
};

// An earlier experiment that this one starts from.
struct ParentConfig {
  static constexpr std::string_view kShorthand = "experiment";

  Located<fs::path> experiment;
  NamedList<std::string> models;
  std::string which;
  int64_t average = 1;

  void declare(Keys& keys);
};

struct ExperimentConfig {
  int64_t seed = 0;
  fs::path output;
  Located<std::string> device{"auto", {}};
  Amp amp = Amp::kOff;
  bool optimize = true;
  bool deterministic = false;
  bool cuda_graph = false;
  bool cuda_kernels = false;
  // Those that batch sizes and `scale_lr` are meant for. `group` may have more or fewer.
  int64_t processes = 1;
  DistributedConfig distributed;
  ProcessGroup group;
  int64_t log_every = 50;
  NamedList<std::shared_ptr<Dataset>> datasets;
  NamedList<ModelConfig> models;
  // Each has its name, and the `train` and `validate` that it inherits.
  std::vector<StageConfig> stages;
  std::optional<TestConfig> test;
  std::optional<EmaConfig> ema;
  CheckpointConfig checkpoint;
  StoreConfig teacher_store;
  std::optional<ParentConfig> parent;
  Location where;

  void declare(Keys& keys);

  // An unknown name is a Mistake.
  const Named<ModelConfig>& model(const std::string& name) const;
  const StageConfig& stage(const std::string& name) const;

  Execution execution(std::optional<Amp> stage_amp = std::nullopt) const;
};

inline std::string default_stage_name(size_t index) { return fmt::format("stage{}", index + 1); }

// Reads and checks all that needs no data or weights.
ExperimentConfig read_experiment_config(const ConfigNode& tree);

// The entry of that name. An unknown one is a Mistake that calls it a `kind`.
template <class Entries>
const auto& require_named(const Entries& entries, std::string_view kind, const Located<std::string>& name) {
  std::vector<std::string> names;
  for (const auto& entry : entries) {
    if (entry.name == name.value) {
      return entry;
    }
    names.push_back(entry.name);
  }
  throw Mistake(name.where, fmt::format("there is no {} '{}'", kind, name.value), suggest(name.value, names));
}

}  // namespace retort
