#pragma once

#include <memory>
#include <optional>
#include <string>

#include "optim/plateau.h"
#include "optim/scheduler.h"
#include "weights/named_tensors.h"

namespace retort {

// One group's way along its scheduler's curve, warm-up included.
class RateSchedule {
 public:
  RateSchedule() = default;
  // Without a scheduler the rate is constant. A schedule that does not fit the horizon is a Mistake.
  RateSchedule(std::shared_ptr<const Scheduler> scheduler, Horizon horizon, double base_rate,
               double multiplier);

  double rate() const { return rate_at(steps_, epochs_); }
  std::optional<double> momentum() const;

  void end_step() { ++steps_; }
  void end_epoch() { ++epochs_; }
  void report(double loss, std::optional<double> top1);

  bool follows(const Scheduler* scheduler) const { return scheduler_.get() == scheduler; }
  // The scheduler, if it is one that watches validation.
  const Plateau* plateau() const { return dynamic_cast<const Plateau*>(scheduler_.get()); }
  // The scheduler, and the first, peak and last rates.
  std::string describe() const;

  NamedTensors state() const;
  void restore(const NamedTensors& state, const std::string& prefix);

 private:
  CurvePoint point_at(int64_t steps, int64_t epochs) const;
  double rate_at(int64_t steps, int64_t epochs) const;
  double planned_rate(int64_t steps) const;

  std::shared_ptr<const Scheduler> scheduler_;
  Horizon horizon_;
  double base_rate_ = 0;
  double multiplier_ = 1;
  bool by_step_ = false;
  double steps_per_epoch_ = 1;
  int64_t warmup_steps_ = 0;
  int64_t warmup_intervals_ = 0;

  int64_t steps_ = 0;
  int64_t epochs_ = 0;
  PlateauRecord record_;
};

}  // namespace retort
