#include "nn/weighted_layers.h"

namespace retort {
namespace {

// PyTorch's default. Values are drawn apart and copied, so they do not depend on device or memory format.
void fill_uniform(const at::Tensor& weight, const at::Tensor& bias, const at::Generator& generator) {
  const double bound = 1 / std::sqrt(static_cast<double>(weight[0].numel()));
  for (const at::Tensor& tensor : {weight, bias}) {
    if (tensor.defined()) {
      tensor.copy_(at::empty(tensor.sizes()).uniform_(-bound, bound, generator));
    }
  }
}

}  // namespace

Conv2d::Conv2d(ConvOptions settings)
    : Layer("Conv2d"),
      options(std::move(settings)),
      weight(add_parameter("weight", at::zeros({options.out_channels, options.in_channels / options.groups,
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
  fill_uniform(weight, bias, generator);
  if (options.init == ConvOptions::Init::kKaimingFanOut) {
    const auto fan_out =
        static_cast<double>(options.out_channels * options.kernel_size[0] * options.kernel_size[1]);
    weight.copy_(at::empty(weight.sizes()).normal_(0, std::sqrt(2 / fan_out), generator));
  }
}

Linear::Linear(int64_t in_features, int64_t out_features, bool has_bias)
    : Linear(at::zeros({out_features, in_features}), has_bias) {}

Linear::Linear(const at::Tensor& tied_weight, bool has_bias)
    : Layer("Linear"),
      weight(add_parameter("weight", tied_weight)),
      bias(has_bias ? add_parameter("bias", at::zeros({weight.size(0)})) : at::Tensor()) {}

at::Tensor Linear::compute_with(const at::Tensor& input, const at::Tensor& weights,
                                const at::Tensor& biases) const {
  TORCH_CHECK(input.size(-1) == weight.size(1), "it needs ", weight.size(1), " features on the last axis",
              input.dim() == 4 ? "; a `flatten` adaptation before it may be missing" : "");
  return at::linear(input, weights, biases);
}

void Linear::initialize(const at::Generator& generator) { fill_uniform(weight, bias, generator); }

}  // namespace retort
