#pragma once

#include "train/experiment_config.h"

namespace retort {

using ClassNames = std::vector<std::string>;

std::set<std::string> in_lower_case(const ClassNames& names);

// `order`, spelt as in `names`, if it has each of them just once, letter case aside.
std::optional<ClassNames> order_with(ClassNames order, const ClassNames& names);

// The order in which names that are all numbers, such as folders 0 to 11, stand for those indices.
std::optional<ClassNames> order_by_value(const ClassNames& names, int64_t classes);

// Whether these may be the same classes in other words: as many, with no name in common.
bool may_be_synonyms(const ClassNames& some, const ClassNames& others);

// The experiment's models, teachers first.
std::vector<const Named<ModelConfig>*> by_seniority(const ExperimentConfig& config);

// How many classes a model is built with for this data, or 0 if nothing tells. Its teachers are built
// already.
int64_t classes_for(const Named<ModelConfig>& model, const ExperimentConfig& config, const Dataset* data,
                    bool has_labels);

// A model's entry in a run's config, with the classes that its trained weights have.
ConfigNode as_trained(ConfigNode model);

}  // namespace retort
