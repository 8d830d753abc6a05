#pragma once

#include "train/run_inputs.h"
#include "train/stage_assembly.h"
#include "weights/checkpoint.h"

namespace retort {

// A config turned into objects, with every mistake that can be known before training ruled out.
struct Experiment {
  ExperimentConfig config;
  // The config as it is saved: it means the same from any folder.
  ConfigNode resolved = {};
  RunInputs inputs = {};
  Models models = {};
  std::vector<Stage> stages = {};
  std::vector<Outcome> outcomes = {};
  // The models that checkpoints hold: all that some stage changes.
  std::vector<std::string> saved_models = {};
  // Those that were not loaded from their `weights`, since the resumed checkpoint holds them.
  std::vector<std::string> restored_models = {};
};

// With `resumed`, it is ready to train only after `restore_models`.
Experiment assemble_experiment(const ConfigNode& tree, const Checkpoint* resumed = nullptr,
                               const ProcessGroup& group = {});

// What a checkpoint holds of the models, and the way back.
NamedTensors model_state(const Experiment& experiment);
void restore_models(Experiment& experiment, const Checkpoint& checkpoint, const NamedTensors& state);

}  // namespace retort
