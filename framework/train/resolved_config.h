#pragma once

#include "train/experiment_config.h"

namespace retort {

// The config with its seed, its stages' names and absolute paths written in.
ConfigNode resolve_config(ConfigNode tree, const ExperimentConfig& config);

// Writes in the keys that building a model has added to those it had `before`.
void record_inferred_keys(ConfigNode& resolved, const Named<ModelConfig>& model, const ConfigNode& before);
// Adds the sizes that `like` has given adaptations, so that one can be built again without the other model.
void record_inferred_sizes(ConfigNode& resolved, const ExperimentConfig& config);

// Whether this key of a dataset names a file or folder.
bool is_path_key(const Dataset& dataset, std::string_view key);

// Adds `trained_classes` where names are involved, and drops the names that a config has no room for.
void record_classes(ConfigNode& resolved, const ExperimentConfig& config,
                    const std::map<std::string, KnownClasses>& trained);

}  // namespace retort
