#include "train/stage_run.h"

namespace retort {

StageRun::StageRun(const Stage& assembled, const ExperimentConfig& config)
    : stage(assembled),
      validator(stage, config.ema),
      step(stage, RandomKey(config.seed).child("stages").child(stage.name)),
      guard(stage),
      progress(stage) {}

bool StageRun::is_due_for_validation() const {
  return !stage.validation.scorers.empty() && (steps_done % stage.validation.every_steps == 0 || is_done());
}

NamedTensors StageRun::state() const {
  NamedTensors state = step.state();
  state.merge(validator.state());
  insert_with_prefix(state, "guard", guard.state());
  insert_with_prefix(state, "progress", progress.state());
  return state;
}

void StageRun::restore(const NamedTensors& state, int64_t saved_steps) {
  steps_done = saved_steps;
  step.restore(state);
  validator.restore(state);
  guard.restore(strip_prefix(state, "guard"));
  progress.restore(strip_prefix(state, "progress"));
}

}  // namespace retort
