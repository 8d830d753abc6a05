#pragma once

#include <ATen/ATen.h>
#include <ATen/core/ivalue.h>

#include "nn/activation.h"
#include "nn/weighted_layers.h"
#include "runtime/kernels/windows.h"

namespace retort {

// output = activation(sum + bias + residual). The tensors may be undefined, and the bias is fp32.
struct ConvolutionFinish {
  at::Tensor bias = {};
  at::Tensor residual = {};
  Activation activation = Activation::kNone;
};

// One way to compute one node's convolution on a CPU. Images are channels-last and of one type, and weights
// and their gradients are fp32. A convolver that is made for a fixed node may keep the first weight it sees.
class Convolver : public torch::CustomClassHolder {
 public:
  virtual std::string name() const = 0;
  // Whether `forward` can end with it.
  virtual bool fuses(Activation activation) const { return activation == Activation::kRelu; }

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

// Empty unless they are square, and have no gaps.
inline std::optional<kernels::Windows> windows_of(const ConvOptions& conv) {
  const auto is_square = [](const Shape& sides) { return sides[0] == sides[1]; };
  if (is_square(conv.kernel_size) && is_square(conv.stride) && is_square(conv.padding) &&
      conv.dilation == Shape{1, 1}) {
    return kernels::Windows{conv.kernel_size[0], conv.stride[0], conv.padding[0]};
  }
  return std::nullopt;
}

}  // namespace retort
