#pragma once

#include <ATen/ATen.h>
#include <ATen/core/ivalue.h>

#include "nn/weighted_layers.h"

namespace retort {

// output = relu(sum + bias + residual). The tensors may be undefined, and the bias is fp32.
struct ConvolutionFinish {
  at::Tensor bias = {};
  at::Tensor residual = {};
  bool relu = false;
};

// One way to compute one node's convolution on a CPU. Images are channels-last and of one type, and weights
// and their gradients are fp32. A convolver that is made for a fixed node may keep the first weight it sees.
class Convolver : public torch::CustomClassHolder {
 public:
  virtual std::string name() const = 0;

  virtual at::Tensor forward(const at::Tensor& input, const at::Tensor& weight,
                             const ConvolutionFinish& finish) = 0;
  virtual at::Tensor input_gradient(const at::Tensor& input, const at::Tensor& weight,
                                    const at::Tensor& gradient) = 0;
  virtual at::Tensor weight_gradient(const at::Tensor& input, const at::Tensor& weight,
                                     const at::Tensor& gradient) = 0;
};

inline Shape output_shape(const ConvOptions& conv, at::IntArrayRef input) {
  const auto pixels = [&](size_t axis) {
    const int64_t reach = conv.dilation[axis] * (conv.kernel_size[axis] - 1) + 1;
    return (input[2 + axis] + 2 * conv.padding[axis] - reach) / conv.stride[axis] + 1;
  };
  return {input[0], conv.out_channels, pixels(0), pixels(1)};
}

}  // namespace retort
