#pragma once

#include "runtime/kernels/images.h"

namespace retort::kernels {

// With a stride of 2, over whole vectors of channels. `size` is 2, or 3 with a padding of 1.
// A NaN wins, as in PyTorch.
void max_pool_forward(const Images& input, int64_t size, const Images& output);
// Of equal values, the first gets the gradient, as in PyTorch.
void max_pool_backward(const Images& input, int64_t size, const Images& output_gradient,
                       const Images& input_gradient);

}  // namespace retort::kernels
