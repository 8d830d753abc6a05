#pragma once

#include "nn/module.h"

namespace retort {

// BatchNorm over [N, C] that always goes by the batch, and so also takes a batch of one, which it makes zero.
inline at::Tensor standardize_over_batch(const at::Tensor& rows, double eps) {
  const at::Tensor centered = rows - rows.mean(0);
  return centered * ((centered * centered).mean(0) + eps).rsqrt();
}

}  // namespace retort
