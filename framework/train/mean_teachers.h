#pragma once

#include "optim/ema.h"
#include "train/learners.h"

namespace retort {

// Keeps each model that has `average_of` the moving average of the one that it follows.
class MeanTeachers {
 public:
  explicit MeanTeachers(const Stage& stage);

  // After a step that changed the learner's weights.
  void update(const Learner& learner);

  // The averages themselves are saved as their models' weights.
  void save(NamedTensors& state) const;
  void restore(const NamedTensors& state);

 private:
  struct Follower {
    const StageStart::Average& average;
    Ema ema;
    Tensors statistics;
  };

  const ProcessGroup& group_;
  std::vector<Follower> followers_;
};

}  // namespace retort
