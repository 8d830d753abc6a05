#pragma once

#include <map>

#include "config/scheduled_number.h"
#include "core/transfer.h"

namespace retort {

// What a loss is told about the moment of its evaluation.
class LossCall {
 public:
  explicit LossCall(c10::Device device = c10::kCPU) : device_(device) {}

  // To a place within the stage.
  void move_to(double epochs_done, int64_t steps_done);

  // A tensor, so that a captured step follows the schedule. `number` must outlive this call.
  const at::Tensor& value_of(const ScheduledNumber& number) const;
  // For reports only: a captured step would go on using the first value.
  double host_value_of(const ScheduledNumber& number) const { return number.at(epochs_done_, steps_done_); }

 private:
  c10::Device device_;
  double epochs_done_ = 0;
  int64_t steps_done_ = 0;
  mutable std::map<const ScheduledNumber*, DeviceNumber> values_;
};

}  // namespace retort
