#pragma once

#include "train/learner_step.h"

namespace retort {

// Averages a learner's losses between records, over the steps at which they were finite.
class LossMeans {
 public:
  explicit LossMeans(const Learner& learner);

  // Nothing, for a step that the learner did not make.
  void add(const std::optional<LearnerResult>& result);
  void clear();

  // Nothing, once the learner has stopped and its last steps are on record.
  std::optional<LossValues> mean() const;

  void save(NamedTensors& state) const;
  void restore(const NamedTensors& state);

 private:
  NamedTensors state() const;

  const Learner& learner_;
  LossValues sums_;
  int64_t finite_steps_ = 0;
  bool has_stopped_ = false;
};

}  // namespace retort
