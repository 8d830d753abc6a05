#pragma once

#include "train/experiment_config.h"
#include "weights/checkpoint.h"

// A run keeps its global batch and its rates on any number of processes.

namespace retort {

// For a config without `processes`: the group's size in a fresh run, and afterwards the number that the run
// started with, unless the config has itself been adjusted to the group.
int64_t planned_processes(const ExperimentConfig& config, const Checkpoint* resumed);

// Whether `after` is for another number of processes, and its batch sizes make up for that exactly.
bool is_rebalanced(const ExperimentConfig& before, const ExperimentConfig& after);

}  // namespace retort
