#pragma once

#include "train/experiment.h"

namespace retort {

enum class Continuation : uint8_t { kResume, kFork };

// Whether two resolved configs differ in nothing that bears on the result.
bool is_same_experiment(const ConfigNode& before, const ConfigNode& after);

// Refuses to take up a checkpoint with a config, data or frozen weights that would spoil it, and says what
// differs.
void check_continuity(const Experiment& experiment, const Checkpoint& checkpoint, Continuation kind);

}  // namespace retort
