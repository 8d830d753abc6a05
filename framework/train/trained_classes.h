#pragma once

#include "train/datasets.h"
#include "train/stage.h"

namespace retort {

// For each model whose class scores some stage trains: the classes of the labels or the teacher that did so
// last. Validation classes that cannot be matched to a model's are a Mistake.
std::map<std::string, KnownClasses> trace_trained_classes(const ExperimentConfig& config,
                                                          const std::vector<Stage>& stages,
                                                          Datasets& datasets);

}  // namespace retort
