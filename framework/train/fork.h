#pragma once

#include "weights/checkpoint.h"
#include "weights/run_layout.h"

namespace retort {

// Sets a run's history up to `source` aside in a new run's folder. It is no part of that run before
// `adopt_history`, so a crash between the two loses nothing.
void stage_history(const Checkpoint& source, const RunLayout& run);
void adopt_history(const RunLayout& run);
void discard_history(const RunLayout& run);

// Refuses to resume `run`, at `newest`, when the command asks for a fork of something else.
void require_origin(const RunLayout& run, const Checkpoint& newest, const fs::path& source);

}  // namespace retort
