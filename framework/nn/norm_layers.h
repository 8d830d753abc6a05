#pragma once

#include "nn/module.h"

namespace retort {

struct BatchNormOptions {
  double eps = 1e-5;
  double momentum = 0.1;
};

// Normalises over every axis but the second.
class BatchNorm : public Layer {
 public:
  explicit BatchNorm(int64_t channels, BatchNormOptions settings = {}, std::string type = "BatchNorm2d");

  at::Tensor compute(const Tensors& inputs, const LayerCall& call) const override;
  void initialize(const at::Generator& generator) override;
  bool is_norm() const override { return true; }

  const BatchNormOptions options;
  const at::Tensor weight;
  const at::Tensor bias;
  const at::Tensor running_mean;
  const at::Tensor running_var;
  const at::Tensor num_batches_tracked;
};

// Normalises over the last axis.
class LayerNorm : public Layer {
 public:
  explicit LayerNorm(int64_t features, double eps = 1e-5);

  at::Tensor compute(const Tensors& inputs, const LayerCall& call) const override;
  void initialize(const at::Generator& generator) override;
  bool is_norm() const override { return true; }

 private:
  double eps_;
  at::Tensor weight_;
  at::Tensor bias_;
};

}  // namespace retort
