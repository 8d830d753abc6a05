#include "losses/loss_call.h"

#include <ATen/ATen.h>

namespace retort {

void LossCall::move_to(double epochs_done, int64_t steps_done) {
  epochs_done_ = epochs_done;
  steps_done_ = steps_done;
  for (auto& [number, value] : *values_) {
    value.set(host_value_of(*number));
  }
}

const at::Tensor& LossCall::value_of(const ScheduledNumber& number) const {
  return values_->try_emplace(&number, host_value_of(number), at::device(device_).dtype(at::kDouble))
      .first->second.tensor();
}

at::Generator LossCall::generator(const std::string& name) const {
  return generators != nullptr ? generators->of(name, device_) : RandomKey().child(name).generator(device_);
}

}  // namespace retort
