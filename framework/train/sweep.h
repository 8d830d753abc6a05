#pragma once

#include "train/run.h"
#include "train/sweep_grid.h"

namespace retort {

// Calls `check` for every variant, and throws one Mistake with what it finds in any.
void check_variants(const Sweep& sweep, const std::function<void(const Variant&)>& check);

// Checks all the variants, and then starts or resumes each in turn, in a folder of its own under the
// request's output. One that diverges does not end the others.
RunResult run_sweep(const RunRequest& request, const Sweep& sweep);

}  // namespace retort
