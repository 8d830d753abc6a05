#pragma once

#include "train/stage.h"

namespace retort {

// Refuses a stage that asks of a model from a file what that file cannot do.
void check_opaque_models(const StageConfig& config, const Stage& stage);

}  // namespace retort
