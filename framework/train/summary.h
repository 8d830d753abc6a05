#pragma once

#include "train/experiment.h"

namespace retort {

// The closing table: each model's size and cost, and its last, best and test scores among `records`.
std::string summary_table(const Experiment& experiment, const std::vector<ScoreRecord>& records);

}  // namespace retort
