#pragma once

#include <chrono>

#include "train/training_step.h"

namespace retort {

// Averages a stage's steps between records, and shows people how far it is.
class Progress {
 public:
  explicit Progress(const Stage& stage);

  void add(const StepResult& result, const Moment& moment, int64_t stage_step);
  // Leaves the time since the last step out of the speed.
  void skip_pause() { last_step_ = Clock::now(); }

  bool has_steps() const { return steps_ > 0; }
  // The mean of the steps since the last record, which is also logged.
  TrainRecord take_record();

  NamedTensors state() const;
  void restore(const NamedTensors& state);

 private:
  using Clock = std::chrono::steady_clock;

  TrainRecord mean() const;
  std::string line(const TrainRecord& record) const;
  double seconds_left() const;

  const Stage& stage_;
  // Sums since the last record. Losses are summed over the steps at which they were finite.
  TrainRecord sums_;
  int64_t steps_ = 0;
  int64_t finite_steps_ = 0;
  int64_t samples_ = 0;
  double seconds_ = 0;

  int64_t stage_step_ = 0;
  int64_t steps_timed_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_step_ = start_;
  Clock::time_point last_shown_;
};

}  // namespace retort
