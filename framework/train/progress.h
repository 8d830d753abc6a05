#pragma once

#include <chrono>

#include "train/loss_means.h"
#include "train/training_step.h"

namespace retort {

// Averages a stage's steps between records, and shows people how far it is.
class Progress {
 public:
  Progress(const Stage& stage, const std::vector<Learner>& learners);

  void add(const StepResult& result, const Moment& moment, int64_t stage_step);
  // Leaves the time since the last step out of the speed.
  void skip_pause() { last_step_ = Clock::now(); }

  bool has_steps() const { return steps_ > 0; }
  // The mean of the steps since the last record, which is also logged.
  TrainRecord take_record();

  void save(NamedTensors& state) const;
  void restore(const NamedTensors& state);

 private:
  using Clock = std::chrono::steady_clock;

  TrainRecord mean() const;
  std::string line(const TrainRecord& record) const;
  double seconds_left() const;

  const Stage& stage_;
  Moment moment_;
  NamedNumbers rates_;

  // Since the last record.
  std::vector<LossMeans> losses_;
  int64_t steps_ = 0;
  int64_t samples_ = 0;
  double seconds_ = 0;

  int64_t stage_step_ = 0;
  int64_t steps_timed_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_step_ = start_;
  Clock::time_point last_shown_;
};

}  // namespace retort
