#pragma once

#include "train/experiment.h"
#include "weights/run_layout.h"

namespace retort {

// Ends a run whose stages are done: writes its weights, scores the test data, and returns the closing table.
// A process without `run` only does its share of the scoring.
std::string conclude_run(const Experiment& experiment, const std::optional<RunLayout>& run,
                         const Moment& end);

}  // namespace retort
