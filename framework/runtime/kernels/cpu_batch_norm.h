#pragma once

#include "nn/activation.h"
#include "runtime/kernels/batch_norm.h"

namespace retort::kernels {

// output = activation(batch_norm(input) + residual), on the batch's statistics. Only a ReLU may follow a
// residual. Neither result depends on the number of threads.
void batch_norm_forward(const Matrix& matrix, const BatchNormForward& call, Activation activation);
void batch_norm_backward(const Matrix& matrix, const BatchNormBackward& call, Activation activation);

}  // namespace retort::kernels
