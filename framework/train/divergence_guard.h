#pragma once

#include "train/training_step.h"

namespace retort {

// Lets a run step over a bad batch, and stops one whose loss stays non-finite.
class DivergenceGuard {
 public:
  explicit DivergenceGuard(const Stage& stage) : stage_(stage) {}

  // Throws a Failure that names the term once too many steps in a row were left out.
  void observe(const StepResult& result, const Moment& moment, bool ends_stage);

  // While true, the weights may be beyond saving, and must not push out good checkpoints.
  bool is_in_doubt() const { return faults_ > 1; }

  // Throws a Failure if a weight is not finite.
  void check_weights(const Moment& moment) const;

  NamedTensors state() const;
  void restore(const NamedTensors& state);

 private:
  const Stage& stage_;
  // The latest steps in a row that were left out; and that for another reason than fp16's range.
  int64_t skipped_ = 0;
  int64_t faults_ = 0;
};

}  // namespace retort
