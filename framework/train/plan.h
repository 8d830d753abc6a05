#pragma once

#include <string>

#include "train/experiment.h"

namespace retort {

// What a stage will do, for people, as lines that each end in a newline.
std::string describe_stage(const Stage& stage, bool explains_processes = false);

// The same for the models, all the stages and the closing test.
std::string describe_experiment(const Experiment& experiment);

}  // namespace retort
