#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "config/scheduled_number.h"

namespace retort {

// The length that schedules run over: that of all the stages that share them.
struct Horizon {
  int64_t epochs = 1;
  int64_t steps = 1;
  bool counted_in_steps = false;  // A stage of `steps`.
  int64_t steps_per_epoch =
      0;  // Needed only where that is not steps / epochs, as when the last is cut short.
};

// A place on a scheduler's curve. Counts are in the scheduler's interval: epochs or steps.
struct CurvePoint {
  double base_rate = 0;
  int64_t position = 0;
  int64_t length = 1;  // From the curve's start to the horizon.
  int64_t warmup = 0;
};

struct Warmup {
  void declare(Keys& keys);

  TrainingSpan span;
  double start_factor = 0.01;
};

// How a learning rate moves, as a pure function of the position. RateSchedule keeps the position.
class Scheduler : public Component {
 public:
  static constexpr std::string_view kKind = "scheduler";

  void declare(Keys& keys) final;

  virtual double rate(const CurvePoint& point) const = 0;
  // The momentum, or Adam's first beta, if this scheduler sets it.
  virtual std::optional<double> momentum(const CurvePoint& /*point*/) const { return std::nullopt; }
  // Throws a Mistake if the curve makes no sense over this length.
  virtual void check_length(int64_t /*length*/) const {}

  virtual bool prefers_steps() const { return false; }
  // Otherwise the curve starts where the warm-up ends.
  virtual bool counts_through_warmup() const { return false; }
  virtual bool ignores_base_rate() const { return false; }

  std::optional<std::string> interval;
  std::optional<Warmup> warmup;

 private:
  virtual void declare_curve(Keys& keys) = 0;
};

}  // namespace retort
