#pragma once

#include <ATen/core/Tensor.h>

namespace retort {

// The tensor on `device`. From the host to a GPU it goes through pinned memory, on a stream of its own: the
// host does not wait, and the copy overlaps the work that the GPU already has. A captured step cannot do
// this, and uses one of the classes below.
at::Tensor send_to(c10::Device device, const at::Tensor& tensor);

// A tensor that never changes, and so goes to the GPU once.
class DeviceConstant {
 public:
  DeviceConstant() = default;
  explicit DeviceConstant(at::Tensor on_host) : on_host_(std::move(on_host)) {}

  const at::Tensor& on(c10::Device device) const;

 private:
  at::Tensor on_host_;
  mutable at::Tensor on_gpu_;
};

// A number that kernels read from one place on their device, so that a captured step follows its changes.
class DeviceNumber {
 public:
  DeviceNumber(double value, c10::TensorOptions options);

  void set(double value);
  const at::Tensor& tensor() const { return tensor_; }

 private:
  double value_;
  at::Tensor tensor_;
};

}  // namespace retort
