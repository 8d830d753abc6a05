#include "optim/loss_scaler.h"

#include <limits>

#include "optim/saved_state.h"

namespace retort {

void LossScaler::update(bool gradients_were_finite) {
  double next = scale_;
  if (!gradients_were_finite) {
    next /= 2;
    finite_steps_ = 0;
  } else if (++finite_steps_ >= growth_interval_) {
    next *= 2;
    finite_steps_ = 0;
  }
  // There is no way back from a scale that is zero or infinite in fp32.
  if (next >= std::numeric_limits<float>::min() && next <= std::numeric_limits<float>::max()) {
    scale_ = next;
  }
}

NamedTensors LossScaler::state() const {
  return {{"scale", number_tensor(scale_)}, {"finite_steps", count_tensor(finite_steps_)}};
}

void LossScaler::restore(const NamedTensors& state) {
  scale_ = saved_number(state, "scale");
  finite_steps_ = saved_count(state, "finite_steps");
}

}  // namespace retort
