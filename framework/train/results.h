#pragma once

#include "train/summary.h"
#include "weights/run_layout.h"

namespace retort {

// Ends a run whose stages are done: writes its weights, scores the test data, and writes the closing table.
// A model that has diverged has no result. A process without `run` only does its share of the scoring.
void conclude_run(const Experiment& experiment, const std::optional<RunLayout>& run, const Moment& end,
                  const DivergedModels& diverged);

}  // namespace retort
