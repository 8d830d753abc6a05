#pragma once

#include "train/experiment.h"

namespace retort {

// Runs the teachers on every view that the experiment's stages will draw and the store on disk lacks. Returns
// whether there was a teacher to run.
bool fill_store(const Experiment& experiment);

}  // namespace retort
