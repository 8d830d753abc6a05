#pragma once

#include <ATen/core/Tensor.h>

namespace retort {

// The same device, type and strides. Fused kernels walk raw memory and check none of these on the CPU.
bool is_laid_out_like(const at::Tensor& tensor, const at::Tensor& model);

// A copy of `tensor`, outside autograd, laid out like `model`.
at::Tensor copy_laid_out_like(const at::Tensor& tensor, const at::Tensor& model);

}  // namespace retort
