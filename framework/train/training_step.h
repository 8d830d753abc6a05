#pragma once

#include "distributed/gradient_reducer.h"
#include "optim/loss_scaler.h"
#include "runtime/program.h"
#include "train/running_statistics.h"
#include "train/step_capture.h"

namespace retort {

struct StepResult {
  LossValues losses;
  NamedNumbers rates;
  int64_t samples = 0;
  // False if a loss, gradient or statistic was not finite, so that the update was left out.
  bool applied = true;
  // Some optimizers left their update out, and others did not.
  bool applied_in_part = false;
  // The gradients left fp16's range, which the loss scale then adapts to.
  bool overflowed = false;
  // Some process has had a stop signal.
  bool is_asked_to_stop = false;
};

// Makes a stage's optimizer steps. While it exists, the stage's trainable tensors take gradients, and its
// frozen ones must not change.
class TrainingStep {
 public:
  TrainingStep(const Stage& stage, RandomKey key);
  ~TrainingStep();
  TrainingStep(const TrainingStep&) = delete;
  TrainingStep& operator=(const TrainingStep&) = delete;

  // The step that follows `steps_done` others of the stage.
  StepResult run(int64_t steps_done);

  NamedTensors state() const;
  void restore(const NamedTensors& state);

 private:
  void send_numbers(int64_t steps_done);
  at::Tensor start(const StepData& data);
  void capture(const StepData& data);
  at::Tensor run_passes(const std::vector<Pass>& passes);
  at::Tensor accumulate(const std::vector<Pass>& passes);
  at::Tensor update(const at::Tensor& report);
  StepResult finish(const at::Tensor& outcome, int64_t samples);

  const Stage& stage_;
  RandomKey layers_key_;
  StepLoader loader_;
  Program program_;
  RunningStatistics statistics_;
  // For the passes that a process makes in another's stead.
  RunningStatistics statistics_before_pass_;
  std::optional<LossScaler> scaler_;
  std::optional<GradientReducer> reducer_;

  // All that changes between steps, apart from the batches and rates.
  LossCall call_;
  DeviceNumber loss_scale_;
  DeviceNumber stop_signal_;
  std::map<int64_t, Generators> generators_by_pass_;

  StepCapture capture_;
};

}  // namespace retort
