#pragma once

#include <string>
#include <vector>

#include "weights/checkpoint_choice.h"

namespace retort {

// Where a checkpoint's state keeps each part of a model.
inline std::string weights_prefix(const std::string& model) { return "model." + model; }
inline std::string adaptations_prefix(const std::string& model) { return "adaptations." + model; }
inline std::string ema_prefix(const std::string& model) { return "ema." + model; }

// One model's weights out of a run, under their plain names.
struct RunWeights {
  std::string model;
  NamedTensors plain;
  NamedTensors adaptations = {};
  // The stage whose redesign is the model's result, if there is one.
  std::string redesigned_in = {};
  // The checkpoints that they come from; for final weights, only the step, stage and epoch.
  std::vector<CheckpointInfo> sources = {};
};

bool is_checkpoint(const fs::path& folder);
bool is_run_or_checkpoint(const fs::path& folder);

// A run's checkpoints, oldest first; or the one that `folder` is.
std::vector<Checkpoint> checkpoints_in(const fs::path& folder);

// The models whose weights a run or checkpoint holds.
std::vector<std::string> saved_models(const fs::path& folder);

// A damaged checkpoint is named in the log and passed over, unless it is the very one that was asked for.
RunWeights read_checkpoint_weights(const fs::path& folder, WeightsChoice choice);

// The same, but a finished run's final weights come first.
RunWeights read_run_weights(const fs::path& folder, WeightsChoice choice);

}  // namespace retort
