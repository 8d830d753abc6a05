#pragma once

#include "nn/module.h"

namespace retort {

struct ConvOptions {
  enum class Init : uint8_t { kUniform, kKaimingFanOut };

  int64_t in_channels = 0;
  int64_t out_channels = 0;
  Shape kernel_size{1, 1};
  Shape stride{1, 1};
  Shape padding{0, 0};
  Shape dilation{1, 1};
  int64_t groups = 1;
  bool bias = true;
  Init init = Init::kUniform;
};

class Conv2d : public Layer {
 public:
  explicit Conv2d(ConvOptions settings);

  at::Tensor compute(const Tensors& inputs, const LayerCall& /*call*/) const override {
    return compute_with(inputs[0], weight, bias);
  }
  at::Tensor compute_with(const at::Tensor& input, const at::Tensor& weights, const at::Tensor& biases) const;
  void initialize(const at::Generator& generator) override;
  int64_t multiply_adds_per_output() const override { return weight.numel() / weight.size(0); }

  const ConvOptions options;
  const at::Tensor weight;
  const at::Tensor bias;
};

class Linear : public Layer {
 public:
  Linear(int64_t in_features, int64_t out_features, bool has_bias = true);
  // Shares `tied_weight`, of shape [out, in], with another layer.
  Linear(const at::Tensor& tied_weight, bool has_bias);

  at::Tensor compute(const Tensors& inputs, const LayerCall& /*call*/) const override {
    return compute_with(inputs[0], weight, bias);
  }
  at::Tensor compute_with(const at::Tensor& input, const at::Tensor& weights, const at::Tensor& biases) const;
  void initialize(const at::Generator& generator) override;
  int64_t multiply_adds_per_output() const override { return weight.size(1); }

  const at::Tensor weight;
  const at::Tensor bias;
};

}  // namespace retort
