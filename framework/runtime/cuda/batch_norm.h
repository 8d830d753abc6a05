#pragma once

#include <ATen/core/Tensor.h>

#include "runtime/kernels/batch_norm.h"

// The CPU's fused BatchNorm, on a GPU and in fp16 too. The same inputs always give the same bits.
namespace retort::cuda {

bool fits_batch_norm(int64_t channels);

// `input` gives the shape and type of the call's matrices.
void batch_norm_forward(const at::Tensor& input, const kernels::BatchNormForward& call);
void batch_norm_backward(const at::Tensor& input, const kernels::BatchNormBackward& call);

}  // namespace retort::cuda
