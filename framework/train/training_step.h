#pragma once

#include <deque>

#include "train/learner_step.h"
#include "train/shared_values.h"
#include "train/step_capture.h"

namespace retort {

struct StepResult {
  // By learner; nothing for one that has stopped.
  std::vector<std::optional<LearnerResult>> learners;
  NamedNumbers rates;
  int64_t samples = 0;
  // Some process has had a stop signal.
  bool is_asked_to_stop = false;
};

// Makes a stage's optimizer steps, in which its learners take turns on the same batches. While it exists, the
// stage's trainable tensors take gradients, and its frozen ones must not change.
class TrainingStep {
 public:
  TrainingStep(const Stage& stage, const std::vector<Learner>& learners);

  // The step that follows `steps_done` others of the stage, for the learners at these places.
  StepResult run(int64_t steps_done, const std::vector<size_t>& active);

  NamedTensors state() const;
  void restore(const NamedTensors& state);

 private:
  void send_numbers(int64_t steps_done);
  // Here and below, a list of reports or outcomes has one for each active learner.
  Tensors start(const StepData& data);
  void capture(const StepData& data);
  Tensors run_passes(const std::vector<Pass>& passes);
  Pass with_shared_values(Pass pass) const;
  Tensors update(Tensors reports);
  StepResult finish(const Tensors& outcomes, const StepData& data, bool ends_epoch);

  const Stage& stage_;
  RandomKey layers_key_;
  StepLoader loader_;
  CutGraph graphs_;
  // For what several learners read, such as a teacher with live statistics.
  std::optional<Program> shared_;
  RunningStatistics shared_statistics_;
  // For the passes that a process makes in another's stead.
  RunningStatistics statistics_before_pass_;

  // With the learners' rates and loss scales, all that changes between steps apart from the batches.
  LossCall call_;
  DeviceNumber stop_signal_;
  std::map<int64_t, Generators> generators_by_pass_;

  std::deque<LearnerStep> learners_;
  std::vector<size_t> active_;
  StepCapture capture_;
};

}  // namespace retort
