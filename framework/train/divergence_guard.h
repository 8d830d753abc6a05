#pragma once

#include "train/learner_step.h"

namespace retort {

// A learner's losses or weights have left the finite numbers for good.
class Divergence : public Failure {
 public:
  using Failure::Failure;
};

// The models that a run has given up while others went on, each with the step at which it did.
using DivergedModels = std::map<std::string, int64_t>;

// Lets a learner step over a bad batch, and stops one whose loss stays non-finite.
class DivergenceGuard {
 public:
  DivergenceGuard(const Stage& stage, const Learner& learner) : stage_(stage), learner_(learner) {}

  // Throws a Divergence that names the term once too many steps in a row were left out.
  void observe(const LearnerResult& result, const Moment& moment, bool ends_stage);

  // While true, the weights may be beyond saving, and must not push out good checkpoints.
  bool is_in_doubt() const { return faults_ > 1; }

  // Throws a Divergence if a weight is not finite.
  void check_weights(const Moment& moment) const;

  void save(NamedTensors& state) const;
  void restore(const NamedTensors& state);

 private:
  Divergence diverged(const Moment& moment, const std::string& cause) const;

  const Stage& stage_;
  const Learner& learner_;
  // The latest steps in a row that were left out; and that for another reason than fp16's range.
  int64_t skipped_ = 0;
  int64_t faults_ = 0;
};

}  // namespace retort
