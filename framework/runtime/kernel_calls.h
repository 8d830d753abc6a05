#pragma once

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include "runtime/kernels/images.h"

// What layers need to hand tensors to kernels, which read raw memory.
namespace retort {

inline at::Tensor channels_last(const at::Tensor& images) {
  return images.contiguous(at::MemoryFormat::ChannelsLast);
}

inline at::Tensor empty_images(at::IntArrayRef shape, const at::TensorOptions& options) {
  return at::empty(shape, options, at::MemoryFormat::ChannelsLast);
}

inline at::Tensor empty_images_like(const at::Tensor& images) {
  return empty_images(images.sizes(), images.options());
}

inline kernels::Images images_of(const at::Tensor& tensor) {
  return {tensor.data_ptr<float>(), tensor.size(0), tensor.size(2), tensor.size(3), tensor.size(1)};
}

// Null for an undefined tensor.
template <class T = void>
T* data_or_null(const at::Tensor& tensor) {
  return tensor.defined() ? static_cast<T*>(tensor.data_ptr()) : nullptr;
}

// The gradient that a kernel's backward pass starts from. Autograd cannot see into that pass, so it would
// silently take its derivative for zero.
inline at::Tensor incoming_gradient(const at::Tensor& gradient) {
  TORCH_CHECK(!at::GradMode::is_enabled(), "gradients of gradients need `optimize: false`");
  return channels_last(gradient);
}

}  // namespace retort
