#pragma once

#include <ATen/ATen.h>

#include <functional>

namespace retort {

// Gives a contiguous tensor on the host its starting values.
using Fill = std::function<void(const at::Tensor& tensor, const at::Generator& generator)>;

// How a layer's weight and bias start. An empty fill stands for PyTorch's default.
struct Initialization {
  Fill weight = {};
  Fill bias = {};
};

// The values do not depend on the tensor's device or memory format.
void draw(const at::Tensor& tensor, const Fill& fill, const at::Generator& generator);

// Those of torch.nn.init.
namespace fills {

Fill zeros();
Fill normal(double deviation);
Fill uniform(double bound);
Fill kaiming_fan_in();
Fill kaiming_fan_out();
Fill xavier_uniform();

}  // namespace fills
}  // namespace retort
