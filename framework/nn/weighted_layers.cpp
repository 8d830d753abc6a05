#include "nn/weighted_layers.h"

namespace retort {
namespace {

void draw_weights(const at::Tensor& weight, const at::Tensor& bias, const Initialization& init,
                  const at::Generator& generator) {
  const Fill usual = fills::uniform(1 / std::sqrt(static_cast<double>(weight[0].numel())));
  draw(weight, init.weight ? init.weight : usual, generator);
  if (bias.defined()) {
    draw(bias, init.bias ? init.bias : usual, generator);
  }
}

}  // namespace

Conv2d::Conv2d(ConvOptions settings)
    : Layer("Conv2d"),
      options(std::move(settings)),
      weight(add_parameter("weight", at::empty({options.out_channels, options.in_channels / options.groups,
                                                options.kernel_size[0], options.kernel_size[1]}))),
      bias(options.bias ? add_parameter("bias", at::zeros({options.out_channels})) : at::Tensor()) {}

at::Tensor Conv2d::compute_with(const at::Tensor& input, const at::Tensor& weights,
                                const at::Tensor& biases) const {
  // LibTorch would take three axes for one image, and mix the samples as its channels.
  TORCH_CHECK(input.dim() == 4, "a convolution takes [N, C, H, W]");
  return at::conv2d(input, weights, biases, options.stride, options.padding, options.dilation,
                    options.groups);
}

void Conv2d::initialize(const at::Generator& generator) {
  // The usual draw comes first in any case, as in PyTorch. What a seed gives depends on it.
  draw_weights(weight, bias, {.bias = options.init.bias}, generator);
  if (options.init.weight) {
    draw(weight, options.init.weight, generator);
  }
}

Linear::Linear(int64_t in_features, int64_t out_features, bool has_bias, Initialization init,
               const std::string& tensor_prefix)
    : Linear(at::empty({out_features, in_features}), has_bias, std::move(init), tensor_prefix) {}

Linear::Linear(const at::Tensor& tied_weight, bool has_bias, Initialization init,
               const std::string& tensor_prefix)
    : Layer("Linear"),
      weight(add_parameter(tensor_prefix + "weight", tied_weight)),
      bias(has_bias ? add_parameter(tensor_prefix + "bias", at::zeros({weight.size(0)})) : at::Tensor()),
      init_(std::move(init)) {}

at::Tensor Linear::compute_with(const at::Tensor& input, const at::Tensor& weights,
                                const at::Tensor& biases) const {
  TORCH_CHECK(input.size(-1) == weight.size(1), "it needs ", weight.size(1), " features on the last axis",
              input.dim() == 4 ? "; a `flatten` adaptation before it may be missing" : "");
  return at::linear(input, weights, biases);
}

void Linear::initialize(const at::Generator& generator) { draw_weights(weight, bias, init_, generator); }

}  // namespace retort
