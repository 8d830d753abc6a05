#pragma once

#include "runtime/kernels/images.h"

namespace retort::kernels {

// 2x2 windows with a stride of 2, over whole vectors of channels. A NaN wins, as in PyTorch.
void max_pool_forward(const Images& input, const Images& output);
// Of equal values, the first gets the gradient, as in PyTorch.
void max_pool_backward(const Images& input, const Images& output_gradient, const Images& input_gradient);

}  // namespace retort::kernels
