#pragma once

#include <span>

#include "train/stage.h"

namespace retort {

// The length of the schedules that start with the first of these stages.
Horizon schedule_horizon(std::span<const StageConfig> configs, std::span<const Stage> stages);

// Gives `stage` its own optimizers, or else those of `previous`, which must train the same tensors.
void attach_optimizers(Stage& stage, const Stage* previous, const StageConfig& config, const Models& models,
                       Horizon horizon);

}  // namespace retort
