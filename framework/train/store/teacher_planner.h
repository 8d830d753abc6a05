#pragma once

#include "train/experiment_config.h"
#include "train/stage.h"

namespace retort {

// Decides for each assembled stage which frozen parts run ahead of its steps, and where their outputs are
// kept.
void plan_teachers(const ExperimentConfig& config, const Models& models, std::vector<Stage>& stages,
                   Mistakes& mistakes);

}  // namespace retort
