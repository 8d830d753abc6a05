#pragma once

#include "core/arithmetic.h"
#include "train/divergence_guard.h"
#include "train/mean_teachers.h"
#include "train/progress.h"
#include "train/stage_validator.h"

namespace retort {

// All that changes while one stage trains, apart from the models' weights, which must be in place first. A
// learner that stalls or diverges stops, and the others go on. The last to diverge throws its Divergence.
class StageRun {
 public:
  // It adds to `diverged`, which is the whole run's.
  StageRun(const Stage& stage, const ExperimentConfig& config, DivergedModels& diverged);

  // At the stage's start, gives up the learners that read a model which has diverged.
  void give_up_on_readers_of_diverged(const Models& models, const Moment& moment);

  StepResult run_step();
  // Follows each step.
  void watch_for_divergence(const StepResult& result, const Moment& moment);
  void check_weights(const Moment& moment);
  // Scores the learners that still train, and are not in doubt.
  std::vector<Score> validate();

  int64_t steps_done() const { return steps_done_; }
  // The epoch that the latest step was in.
  int64_t epoch() const { return divide_up(steps_done_, stage_.length.steps_per_epoch); }
  bool has_stopped_early() const { return active().empty(); }
  bool is_done() const { return steps_done_ >= stage_.length.steps || has_stopped_early(); }
  bool is_at_epoch_end() const { return steps_done_ % stage_.length.steps_per_epoch == 0; }
  bool is_due_for_validation() const;
  // Whether all the weights that still train may be beyond saving.
  bool is_in_doubt() const;
  Progress& progress() { return progress_; }

  NamedTensors state() const;
  void restore(const NamedTensors& state, int64_t saved_steps);

 private:
  std::vector<size_t> places_of(const std::function<bool(const Learner&)>& is_wanted) const;
  // Of the learners that still train.
  std::vector<size_t> active() const;
  bool has_diverged(const Learner& learner) const;
  void give_up(const Learner& learner, const Divergence& divergence, const Moment& moment);
  // Runs `check` for each place, and gives up any learner for which it throws a Divergence.
  void give_up_unless(const std::vector<size_t>& places, const Moment& moment,
                      const std::function<void(size_t)>& check);

  const Stage& stage_;
  DivergedModels& diverged_;
  std::vector<Learner> learners_;
  int64_t steps_done_ = 0;
  StageValidator validator_;
  MeanTeachers mean_teachers_;
  TrainingStep step_;
  std::vector<DivergenceGuard> guards_;
  Progress progress_;
};

}  // namespace retort
