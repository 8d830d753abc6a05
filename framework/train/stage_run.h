#pragma once

#include "core/arithmetic.h"
#include "train/divergence_guard.h"
#include "train/progress.h"
#include "train/stage_validator.h"

namespace retort {

// All that changes while one stage trains, apart from the models' weights, which must be in place first.
struct StageRun {
  StageRun(const Stage& assembled, const ExperimentConfig& config);

  bool is_done() const { return steps_done >= stage.length.steps || validator.has_stalled(); }
  bool is_at_epoch_end() const { return steps_done % stage.length.steps_per_epoch == 0; }
  bool is_due_for_validation() const;
  // The epoch that the latest step was in.
  int64_t epoch() const { return divide_up(steps_done, stage.length.steps_per_epoch); }

  NamedTensors state() const;
  void restore(const NamedTensors& state, int64_t saved_steps);

  const Stage& stage;
  int64_t steps_done = 0;
  StageValidator validator;
  TrainingStep step;
  DivergenceGuard guard;
  Progress progress;
};

}  // namespace retort
