#include "nn/simple_layers.h"

namespace retort {
namespace {

bool is_all(const Shape& sizes, int64_t value) {
  return std::ranges::count(sizes, value) == std::ssize(sizes);
}

}  // namespace

ReLU::ReLU() : Function("ReLU", [](const Tensors& inputs) { return inputs[0].relu(); }) {}

Add::Add() : Function("Add", [](const Tensors& inputs) { return inputs[0] + inputs[1]; }) {}

Flatten::Flatten()
    : Function(
          "Flatten", [](const Tensors& inputs) { return inputs[0].reshape({inputs[0].size(0), -1}); }, "NC") {
}

AdaptiveAvgPool2d::AdaptiveAvgPool2d(const Shape& output_size)
    : Function("AdaptiveAvgPool2d",
               [=](const Tensors& inputs) { return at::adaptive_avg_pool2d(inputs[0], output_size); }) {}

MaxPool2d::MaxPool2d(const Shape& kernel_size, const Shape& stride, const Shape& padding)
    : Function(
          "MaxPool2d",
          [=](const Tensors& inputs) { return at::max_pool2d(inputs[0], kernel_size, stride, padding); }),
      halves_(is_all(kernel_size, 2) && is_all(stride, 2) && is_all(padding, 0)) {}

at::Tensor Dropout::compute(const Tensors& inputs, const LayerCall& call) const {
  const at::Tensor& input = inputs[0];
  if (!call.training || probability_ == 0) {
    return input;
  }
  // Drawn in a fixed layout and precision, so that every path drops the same elements.
  const at::Tensor kept = at::empty(input.sizes(), input.options().dtype(at::kFloat))
                              .bernoulli_(1 - probability_, call.generator());
  return (input * kept.div_(1 - probability_)).to(input.scalar_type());
}

}  // namespace retort
