#include "core/transfer.h"

#include <ATen/ATen.h>

#include "core/streams.h"

namespace retort {

at::Tensor send_to(c10::Device device, const at::Tensor& tensor) {
  if (device.is_cpu() || !tensor.is_cpu()) {
    return tensor.to(device);
  }
  const c10::Stream computing = current_stream(device);
  const c10::Stream copying = stream_of(device, Lane::kCopying);
  const c10::StreamGuard on_copying(copying);
  at::Tensor sent = tensor.pin_memory().to(device, tensor.scalar_type(), /*non_blocking=*/true);
  wait_for_stream(computing, copying);
  sent.record_stream(computing);  // Its memory must not be reused while that stream still reads it.
  return sent;
}

const at::Tensor& DeviceConstant::on(c10::Device device) const {
  if (device.is_cpu() || !on_host_.defined()) {
    return on_host_;
  }
  if (!on_gpu_.defined()) {
    on_gpu_ = on_host_.to(device);
  }
  return on_gpu_;
}

DeviceNumber::DeviceNumber(double value, c10::TensorOptions options)
    : value_(value), tensor_(at::full({}, value, options)) {}

void DeviceNumber::set(double value) {
  if (std::exchange(value_, value) != value) {
    tensor_.fill_(value);
  }
}

}  // namespace retort
