#pragma once

#include "nn/model.h"
#include "train/experiment_config.h"

namespace retort {

// The config with its seed, its stages' names and absolute paths written in.
ConfigNode resolve_config(ConfigNode tree, const ExperimentConfig& config);

// Writes in the keys that building a model has added to those it had `before`.
void record_inferred_keys(ConfigNode& resolved, const Named<ModelConfig>& model, const ConfigNode& before);

// Whether this key of a dataset names a file or folder.
bool is_path_key(const Dataset& dataset, std::string_view key);

// Makes each model's `classes` the names that it was built with, as far as a config has room for them.
void record_class_names(ConfigNode& resolved, const Models& models);

}  // namespace retort
