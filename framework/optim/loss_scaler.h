#pragma once

#include "weights/named_tensors.h"

namespace retort {

// Keeps fp16 gradients in range, with the arithmetic and defaults of PyTorch's GradScaler.
class LossScaler {
 public:
  explicit LossScaler(double initial_scale = 65536, int64_t growth_interval = 2000)
      : scale_(initial_scale), growth_interval_(growth_interval) {}

  double value() const { return scale_; }

  // Halves the scale after an overflow, and doubles it after `growth_interval` steps without one.
  void update(bool gradients_were_finite);

  NamedTensors state() const;
  void restore(const NamedTensors& state);

 private:
  double scale_;
  int64_t growth_interval_;
  int64_t finite_steps_ = 0;
};

}  // namespace retort
