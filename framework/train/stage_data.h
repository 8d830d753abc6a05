#pragma once

#include "train/datasets.h"
#include "train/stage.h"

namespace retort {

StageData stage_data(const StageConfig& config, Datasets& datasets, int64_t planned_processes,
                     const Execution& execution);

Horizon stage_length(const StageConfig& config, const StageData& data);

// Refuses a batch of one sample where BatchNorm would have a single value to take statistics of.
void check_batch_statistics(const StageConfig& config, const Stage& stage);

// Refuses held-out samples that the stage trains on.
void check_no_leak(const StageData& data, const TestConfig& scoring, Datasets& datasets);

}  // namespace retort
