#include "distributed/process_group.h"

#include <ATen/ATen.h>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>

#include "core/error.h"
#include "distributed/backends.h"

namespace retort {
namespace {

void finish(const c10::intrusive_ptr<c10d::Work>& work) {
  try {
    work->wait();
  } catch (const std::exception& error) {
    // Gloo starts with its source file, and goes on to guess at causes.
    const std::string text = message_of(error);
    const size_t start = text.starts_with('[') ? text.find("] ") + 2 : 0;
    throw Failure("lost contact with another process: " + text.substr(start, text.find(". ", start) - start));
  }
}

}  // namespace

struct ProcessGroup::Backends {
  Placement placement;
  Store store = connect_to_store(placement);
  Backend host = connect_gloo(placement, c10::make_intrusive<c10d::PrefixStore>("gloo", store));
  Backend gpu = {};

  c10d::Backend& carrying(const at::Tensor& tensor) {
    if (!tensor.is_cpu() && !gpu) {
      gpu = connect_nccl(placement, c10::make_intrusive<c10d::PrefixStore>("nccl", store), tensor.device());
    }
    return tensor.is_cpu() ? *host : *gpu;
  }
};

ProcessGroup::ProcessGroup(Placement placement)
    : placement_(std::move(placement)), backends_(std::make_shared<Backends>(Backends{placement_})) {}

ProcessGroup::Wait ProcessGroup::start_sum(const at::Tensor& tensor) const {
  if (!is_connected()) {
    return [] {};
  }
  std::vector<at::Tensor> tensors{tensor};
  return [work = backends_->carrying(tensor).allreduce(tensors)] { finish(work); };
}

void ProcessGroup::broadcast_in_place(const at::Tensor& contiguous) const {
  if (is_connected() && contiguous.numel() > 0) {
    std::vector<at::Tensor> bytes{contiguous.view(-1).view(at::kByte)};
    finish(backends_->carrying(contiguous).broadcast(bytes));
  }
}

void ProcessGroup::broadcast(const NamedTensors& tensors) const {
  if (!is_connected()) {
    return;
  }
  for (const auto& [name, tensor] : tensors) {
    const at::Tensor values = tensor.detach();
    const at::Tensor packed = values.contiguous();
    broadcast_in_place(packed);
    values.copy_(packed);
  }
}

std::string ProcessGroup::broadcast(std::string text) const {
  text.resize(gather(std::ssize(text)).front());
  broadcast_in_place(at::from_blob(text.data(), {std::ssize(text)}, at::kByte));
  return text;
}

std::vector<int64_t> ProcessGroup::gather(int64_t number) const {
  const at::Tensor numbers = at::zeros({size()}, at::kLong);
  auto* values = numbers.data_ptr<int64_t>();
  values[rank()] = number;
  sum(numbers);
  return {values, values + size()};
}

void ProcessGroup::release_gpus() const {
  if (is_connected() && backends_->gpu) {
    std::exchange(backends_->gpu, {})->shutdown();
  }
}

}  // namespace retort
