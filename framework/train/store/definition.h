#pragma once

#include "nn/model.h"
#include "train/experiment_config.h"
#include "train/store/teacher_plan.h"

namespace retort {

// The part's components, nodes, outputs and precision as text, without its models' names. Stores on disk are
// keyed by it, so a change here orphans them.
std::string define_part(const TeacherPart& part, const ExperimentConfig& config, const Models& models,
                        const Execution& execution);

// `seed` and the present values of the graph's weights and statistics.
uint64_t hash_weights(const Graph& graph, uint64_t seed);

}  // namespace retort
