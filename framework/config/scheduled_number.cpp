#include "config/scheduled_number.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "config/keys.h"

namespace retort {
namespace {

class LinearSchedule : public NumberSchedule {
 public:
  double ease(double share) const override { return share; }
};

class CosineSchedule : public NumberSchedule {
 public:
  double ease(double share) const override { return cosine_ease(share); }
};

}  // namespace

double cosine_ease(double share) { return (1 - std::cos(std::numbers::pi * share)) / 2; }

void TrainingSpan::declare(Keys& keys) {
  keys.optional("epochs", epochs, "its length in epochs").above(0);
  keys.optional("steps", steps, "its length in optimizer steps").above(0);
  keys.check(epochs.has_value() != steps.has_value(), "steps", "give either 'epochs' or 'steps'");
}

std::string TrainingSpan::describe() const {
  return epochs ? fmt::format("{} epochs", *epochs) : fmt::format("{} steps", *steps);
}

void NumberSchedule::declare(Keys& keys) {
  keys.required("from", from, "the first value");
  keys.required("to", to, "the last value, which then holds");
  keys.optional("rounds", rounds, "its length in rounds of a repeated stage").above(0);
  if (!rounds) {
    span.declare(keys);
  }
}

double ScheduledNumber::at(double epochs_done, int64_t steps_done, int64_t rounds_done) const {
  if (is_constant()) {
    return constant_;
  }
  const TrainingSpan& span = schedule_->span;
  const double share = schedule_->rounds ? static_cast<double>(rounds_done) / *schedule_->rounds
                       : span.epochs     ? epochs_done / *span.epochs
                                         : static_cast<double>(steps_done) / *span.steps;
  return std::lerp(schedule_->from, schedule_->to, schedule_->ease(std::clamp(share, 0.0, 1.0)));
}

double ScheduledNumber::lowest() const {
  return is_constant() ? constant_ : std::min(schedule_->from, schedule_->to);
}

double ScheduledNumber::highest() const {
  return is_constant() ? constant_ : std::max(schedule_->from, schedule_->to);
}

std::string ScheduledNumber::describe() const {
  if (is_constant()) {
    return fmt::to_string(constant_);
  }
  return fmt::format(
      "{} from {} to {} over {}", schedule_->type, schedule_->from, schedule_->to,
      schedule_->rounds ? fmt::format("{} rounds", *schedule_->rounds) : schedule_->span.describe());
}

void Codec<ScheduledNumber>::read(const ConfigNode& node, ScheduledNumber& number, Mistakes& mistakes) {
  if (node.is_map()) {
    std::shared_ptr<NumberSchedule> schedule;
    Codec<std::shared_ptr<NumberSchedule>>::read(node, schedule, mistakes);
    number = ScheduledNumber(schedule);
  } else {
    double constant = 0;
    Codec<double>::read(node, constant, mistakes);
    number = constant;
  }
}

void Codec<ScheduledNumber>::describe(const ScheduledNumber& number, KeyInfo& info) {
  info.type = "number or schedule";
  info.fallback = number.describe();
}

void register_schedules(Registry& registry) {
  registry.add<LinearSchedule>("linear", "moves a number at a steady pace");
  registry.add<CosineSchedule>("cosine", "moves a number along half a cosine wave");
}

}  // namespace retort
