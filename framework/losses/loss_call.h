#pragma once

#include <map>

#include "config/scheduled_number.h"
#include "core/random.h"
#include "core/transfer.h"
#include "weights/named_tensors.h"

namespace retort {

// What a loss is told about the moment of its evaluation. Copies share their scheduled numbers.
class LossCall {
 public:
  explicit LossCall(c10::Device device = c10::kCPU, int64_t rounds_done = 0)
      : device_(device), rounds_done_(rounds_done) {}

  // To a place within the stage.
  void move_to(double epochs_done, int64_t steps_done);

  // A tensor, so that a captured step follows the schedule. `number` must outlive this call.
  const at::Tensor& value_of(const ScheduledNumber& number) const;
  // For reports only: a captured step would go on using the first value.
  double host_value_of(const ScheduledNumber& number) const {
    return number.at(epochs_done_, steps_done_, rounds_done_);
  }

  // The only source of randomness that a captured step draws from anew.
  at::Generator generator(const std::string& name) const;

  const NamedTensors* batch = nullptr;
  // Null unless the batch is trained on.
  const Generators* generators = nullptr;

 private:
  using Numbers = std::map<const ScheduledNumber*, DeviceNumber>;

  c10::Device device_;
  int64_t rounds_done_;
  double epochs_done_ = 0;
  int64_t steps_done_ = 0;
  std::shared_ptr<Numbers> values_ = std::make_shared<Numbers>();
};

}  // namespace retort
