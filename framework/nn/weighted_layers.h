#pragma once

#include "nn/fills.h"
#include "nn/module.h"

namespace retort {

struct ConvOptions {
  int64_t in_channels = 0;
  int64_t out_channels = 0;
  Shape kernel_size{1, 1};
  Shape stride{1, 1};
  Shape padding{0, 0};
  Shape dilation{1, 1};
  int64_t groups = 1;
  bool bias = true;
  Initialization init = {};
};

// Like Linear's, its weight has no values until it is initialised or set.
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
  // `tensor_prefix` goes before the names `weight` and `bias`.
  Linear(int64_t in_features, int64_t out_features, bool has_bias = true, Initialization init = {},
         const std::string& tensor_prefix = {});
  // Shares `tied_weight`, of shape [out, in], with another layer.
  Linear(const at::Tensor& tied_weight, bool has_bias, Initialization init = {},
         const std::string& tensor_prefix = {});

  at::Tensor compute(const Tensors& inputs, const LayerCall& /*call*/) const override {
    return compute_with(inputs[0], weight, bias);
  }
  at::Tensor compute_with(const at::Tensor& input, const at::Tensor& weights, const at::Tensor& biases) const;
  void initialize(const at::Generator& generator) override;
  int64_t multiply_adds_per_output() const override { return weight.size(1); }

  const at::Tensor weight;
  const at::Tensor bias;

 private:
  Initialization init_;
};

}  // namespace retort
