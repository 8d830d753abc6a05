#pragma once

#include "distributed/gradient_reducer.h"
#include "optim/loss_scaler.h"
#include "runtime/program.h"
#include "train/gradient_parts.h"
#include "train/learners.h"
#include "train/loss_memory.h"
#include "train/running_statistics.h"
#include "train/step_loader.h"

namespace retort {

struct LearnerResult {
  LossValues losses;
  // False if a loss, gradient or statistic was not finite, so that the update was left out.
  bool applied = true;
  // Some optimizers left their update out, and others did not.
  bool applied_in_part = false;
  // The gradients left fp16's range, which the loss scale then adapts to.
  bool overflowed = false;
  // Some process has had a stop signal.
  bool is_asked_to_stop = false;

  bool changed_weights() const { return applied || applied_in_part; }
};

// One learner's part of a stage's steps. The methods come in the order of a step, and only `finish` needs the
// device to have done its work. While this exists, the learner's tensors take gradients.
class LearnerStep {
 public:
  // `graph` computes what the learner's losses read.
  LearnerStep(const Stage& stage, const Learner& learner, const Graph& graph, const LossCall& call);
  ~LearnerStep();
  LearnerStep(const LearnerStep&) = delete;
  LearnerStep& operator=(const LearnerStep&) = delete;

  // Outside any capture.
  void send_numbers();
  void begin(const std::vector<Pass>& passes);
  // Forward and backward. Only the gradients outlive it.
  void run_pass(const Pass& pass, const Generators& generators, bool is_last);
  // Summed over the processes: the losses' means, a number that is NaN if a running statistic has overflowed,
  // and stop signals. `shared_statistics` is that number for what all learners read, if there is any.
  at::Tensor report(const at::Tensor& shared_statistics, const at::Tensor& stop_signal);
  // Returns the outcome: the report, and then whether each optimizer left its update out.
  at::Tensor update(const at::Tensor& report);
  LearnerResult finish(const at::Tensor& outcome_on_host, bool ends_epoch);

  void save(NamedTensors& state) const;
  void restore(const NamedTensors& state);

 private:
  // What the passes of one step have in common.
  struct Totals {
    at::Tensor counts;
    ProcessGroup::Wait wait_for_counts;
    at::Tensor denominators;
    at::Tensor factors;
    at::Tensor sums;
  };

  // Returns the losses' sums.
  at::Tensor run_forward(const Pass& pass, const Generators& generators);
  void find_factors();

  const Stage& stage_;
  const Learner& learner_;
  const LossCall& call_;
  // Whether batches may reach different tensors, as only an opaque model's code can make them.
  bool use_varies_;
  Program program_;
  OptimizerSet optimizers_;
  GradientParts gradient_parts_;
  LossMemory loss_memory_;
  RunningStatistics statistics_;
  std::optional<LossScaler> scaler_;
  DeviceNumber loss_scale_;
  std::optional<GradientReducer> reducer_;
  Totals totals_;
};

}  // namespace retort
