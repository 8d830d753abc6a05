#pragma once

#include "train/experiment_config.h"

namespace retort {

// `order`, spelt as in `names`, if it has each of them just once, letter case aside.
std::optional<std::vector<std::string>> order_with(std::vector<std::string> order,
                                                   const std::vector<std::string>& names);

// The experiment's models, teachers first.
std::vector<const ModelConfig*> by_seniority(const ExperimentConfig& config);

// The classes that a model has when it is built for this data. The count is 0 if nothing tells.
KnownClasses classes_for(const Named<ModelConfig>& model, const ExperimentConfig& config, const Dataset* data,
                         bool has_labels);

}  // namespace retort
