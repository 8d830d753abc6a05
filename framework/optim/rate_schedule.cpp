#include "optim/rate_schedule.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cmath>

#include "optim/saved_state.h"

namespace retort {
namespace {

// A longer run's peak is looked for at this many even steps.
constexpr int64_t kPeakSamples = 200'000;

}  // namespace

RateSchedule::RateSchedule(std::shared_ptr<const Scheduler> scheduler, Horizon horizon, double base_rate,
                           double multiplier)
    : scheduler_(std::move(scheduler)), horizon_(horizon), base_rate_(base_rate), multiplier_(multiplier) {
  if (!scheduler_) {
    return;
  }
  by_step_ = scheduler_->interval ? scheduler_->interval == "step"
                                  : horizon.counted_in_steps || scheduler_->prefers_steps();
  steps_per_epoch_ =
      horizon.steps_per_epoch > 0
          ? horizon.steps_per_epoch
          : std::max(1.0, static_cast<double>(horizon.steps) / std::max<int64_t>(horizon.epochs, 1));
  if (scheduler_->warmup) {
    const TrainingSpan& span = scheduler_->warmup->span;
    const double steps =
        span.steps ? *span.steps : std::max(1.0, std::round(*span.epochs * steps_per_epoch_));
    if (steps > horizon.steps) {
      throw Mistake(scheduler_->where,
                    fmt::format("the warm-up of {} is longer than training, which has {} steps",
                                span.describe(), horizon.steps));
    }
    warmup_steps_ = std::llround(steps);
    warmup_intervals_ =
        by_step_ ? warmup_steps_ : std::llround(std::ceil(span.epochs.value_or(steps / steps_per_epoch_)));
  }
  try {
    scheduler_->check_length(point_at(0, 0).length);
  } catch (const Mistake& mistake) {
    throw mistake.at(scheduler_->where);
  }
  if (!std::isfinite(planned_rate(horizon.steps - 1))) {
    throw Mistake(scheduler_->where, "the rate grows to infinity before training ends");
  }
}

std::optional<double> RateSchedule::momentum() const {
  return scheduler_ ? scheduler_->momentum(point_at(steps_, epochs_)) : std::nullopt;
}

void RateSchedule::report(double loss, std::optional<double> top1) {
  if (plateau() != nullptr && steps_ >= warmup_steps_) {
    plateau()->observe(record_, loss, top1);
  }
}

std::string RateSchedule::describe() const {
  if (!scheduler_) {
    return fmt::format("constant rate {:.4g}", rate());
  }
  const int64_t last_step = std::max<int64_t>(horizon_.steps - 1, 0);
  double peak = planned_rate(std::min(warmup_steps_, last_step));
  for (int64_t step = last_step; step >= 0; step -= 1 + last_step / kPeakSamples) {
    peak = std::max(peak, planned_rate(step));
  }
  const char* interval = plateau() != nullptr ? "validation" : by_step_ ? "step" : "epoch";
  const std::string warmup = warmup_steps_ > 0 ? fmt::format(" with {} steps of warm-up", warmup_steps_) : "";
  return fmt::format("{} by {}{}: first rate {:.4g}, peak {:.4g}, last {}{:.4g}", scheduler_->type, interval,
                     warmup, planned_rate(0), std::max(peak, planned_rate(0)),
                     plateau() != nullptr ? "at most " : "", planned_rate(last_step));
}

NamedTensors RateSchedule::state() const {
  NamedTensors state{{"steps", count_tensor(steps_)}, {"epochs", count_tensor(epochs_)}};
  if (plateau() != nullptr) {
    state["best"] = number_tensor(record_.best);
    state["bad_results"] = count_tensor(record_.bad_results);
    state["cooldown_left"] = count_tensor(record_.cooldown_left);
    state["cuts"] = count_tensor(record_.cuts);
  }
  return state;
}

void RateSchedule::restore(const NamedTensors& state, const std::string& prefix) {
  steps_ = saved_count(state, prefix + ".steps");
  epochs_ = saved_count(state, prefix + ".epochs");
  if (plateau() != nullptr) {
    record_ = {saved_number(state, prefix + ".best"), saved_count(state, prefix + ".bad_results"),
               saved_count(state, prefix + ".cooldown_left"), saved_count(state, prefix + ".cuts")};
  }
}

CurvePoint RateSchedule::point_at(int64_t steps, int64_t epochs) const {
  const int64_t delay = scheduler_->counts_through_warmup() ? 0 : warmup_intervals_;
  const int64_t position = plateau() != nullptr ? record_.cuts : (by_step_ ? steps : epochs) - delay;
  const int64_t length = (by_step_ ? horizon_.steps : horizon_.epochs) - delay;
  return {base_rate_, std::max<int64_t>(position, 0), std::max<int64_t>(length, 1), warmup_intervals_};
}

double RateSchedule::rate_at(int64_t steps, int64_t epochs) const {
  if (!scheduler_) {
    return base_rate_ * multiplier_;
  }
  const double warmth = steps < warmup_steps_ ? std::lerp(scheduler_->warmup->start_factor, 1.0,
                                                          static_cast<double>(steps) / warmup_steps_)
                                              : 1;
  return scheduler_->rate(point_at(steps, epochs)) * warmth * multiplier_;
}

double RateSchedule::planned_rate(int64_t steps) const {
  return rate_at(steps, static_cast<int64_t>(steps / steps_per_epoch_));
}

}  // namespace retort
