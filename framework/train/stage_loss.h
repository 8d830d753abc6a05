#pragma once

#include "train/stored_model.h"

namespace retort {

// For a model that a stage of `run` cut short, and so has no accuracy: that stage's loss on other data.
ScoreRecord score_stage_loss(const fs::path& run, StoredModel& model, const TestConfig& scoring);

}  // namespace retort
