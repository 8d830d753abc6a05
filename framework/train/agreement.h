#pragma once

#include "train/experiment.h"

namespace retort {

// Refuses a process whose config, data, weights, checkpoint or kind of device is not the leader's.
void check_agreement(const Experiment& experiment, const Checkpoint* start);

}  // namespace retort
