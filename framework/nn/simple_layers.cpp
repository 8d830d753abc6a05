#include "nn/simple_layers.h"

namespace retort {
namespace {

struct ActivationKind {
  const char* type;
  at::Tensor (*function)(const at::Tensor&);
};

ActivationKind kind_of(Activation activation) {
  switch (activation) {
    case Activation::kNone:
      return {"Identity", [](const at::Tensor& input) { return input; }};
    case Activation::kRelu:
      return {"ReLU", at::relu};
    case Activation::kRelu6:
      return {"ReLU6", at::relu6};
    case Activation::kHardswish:
      return {"Hardswish", at::hardswish};
    case Activation::kSilu:
      return {"SiLU", at::silu};
    case Activation::kHardsigmoid:
      return {"Hardsigmoid", at::hardsigmoid};
    case Activation::kSigmoid:
      return {"Sigmoid", at::sigmoid};
    case Activation::kGelu:
      return {"GELU", [](const at::Tensor& input) { return at::gelu(input); }};
    case Activation::kTanhGelu:
      return {"GELU", [](const at::Tensor& input) { return at::gelu(input, "tanh"); }};
  }
  std::unreachable();
}

std::optional<PoolWindows> square_windows(const Shape& size, const Shape& stride, const Shape& padding) {
  const auto is_square = [](const Shape& sides) { return !sides.empty() && sides.front() == sides.back(); };
  if (is_square(size) && is_square(stride) && is_square(padding)) {
    return PoolWindows{size[0], stride[0], padding[0]};
  }
  return std::nullopt;
}

}  // namespace

at::Tensor activate(const at::Tensor& input, Activation activation) {
  return kind_of(activation).function(input);
}

Activate::Activate(Activation kind)
    : Function(kind_of(kind).type, [=](const Tensors& inputs) { return activate(inputs[0], kind); }),
      activation(kind) {}

Add::Add() : Function("Add", [](const Tensors& inputs) { return inputs[0] + inputs[1]; }) {}

Flatten::Flatten()
    : Function(
          "Flatten", [](const Tensors& inputs) { return inputs[0].reshape({inputs[0].size(0), -1}); }, "NC") {
}

AdaptiveAvgPool2d::AdaptiveAvgPool2d(const Shape& size)
    : Function("AdaptiveAvgPool2d",
               [=](const Tensors& inputs) { return at::adaptive_avg_pool2d(inputs[0], size); }),
      output_size(size) {}

AvgPool2d::AvgPool2d(int64_t size)
    : Function("AvgPool2d", [=](const Tensors& inputs) { return at::avg_pool2d(inputs[0], size); }) {}

MaxPool2d::MaxPool2d(const Shape& kernel_size, const Shape& stride, const Shape& padding)
    : Function(
          "MaxPool2d",
          [=](const Tensors& inputs) { return at::max_pool2d(inputs[0], kernel_size, stride, padding); }),
      windows(square_windows(kernel_size, stride, padding)) {}

at::Tensor Dropout::compute(const Tensors& inputs, const LayerCall& call) const {
  const at::Tensor& input = inputs[0];
  if (!call.training || probability_ == 0) {
    return input;
  }
  // Drawn in a fixed layout and precision, so that every path drops the same elements.
  const at::Tensor kept = at::empty(mask_shape(input), input.options().dtype(at::kFloat))
                              .bernoulli_(1 - probability_, call.generator());
  return (input * kept.div_(1 - probability_)).to(input.scalar_type());
}

Shape StochasticDepth::mask_shape(const at::Tensor& input) const {
  Shape shape(input.dim(), 1);
  shape[0] = input.size(0);
  return shape;
}

}  // namespace retort
