#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "config/codec.h"

namespace retort {

// A length of training: `epochs: N` or `steps: N`.
struct TrainingSpan {
  void declare(Keys& keys);
  std::string describe() const;

  std::optional<double> epochs;
  std::optional<int64_t> steps;
};

// Half a cosine wave, from 0 at a `share` of 0 to 1 at 1.
double cosine_ease(double share);

// A move from one number to another.
class NumberSchedule : public Component {
 public:
  static constexpr std::string_view kKind = "schedule";

  void declare(Keys& keys) override;
  // The share of the way covered after a share of the time; both are in [0, 1].
  virtual double ease(double share) const = 0;

  double from = 0;
  double to = 0;
  TrainingSpan span;
  // In place of the span: it then holds still within each round of a repeated stage.
  std::optional<int64_t> rounds;
};

// A loss weight or temperature: a number, or a schedule such as {type: linear, from: 0, to: 1, epochs: 20}.
class ScheduledNumber {
 public:
  ScheduledNumber(double constant = 0) : constant_(constant) {}
  explicit ScheduledNumber(std::shared_ptr<const NumberSchedule> schedule) : schedule_(std::move(schedule)) {}

  // `epochs_done` includes the fraction of the current epoch.
  double at(double epochs_done, int64_t steps_done, int64_t rounds_done = 0) const;
  double lowest() const;
  double highest() const;
  bool is_constant() const { return schedule_ == nullptr; }
  std::string describe() const;

 private:
  double constant_ = 0;
  std::shared_ptr<const NumberSchedule> schedule_;
};

template <>
struct Codec<ScheduledNumber> {
  static void read(const ConfigNode& node, ScheduledNumber& number, Mistakes& mistakes);
  static void describe(const ScheduledNumber& number, KeyInfo& info);
};

void register_schedules(Registry& registry);

}  // namespace retort
