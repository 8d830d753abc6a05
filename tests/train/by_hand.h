#pragma once

#include <ATen/ATen.h>
#include <torch/csrc/autograd/autograd.h>

#include "core/random.h"
#include "weights/safetensors.h"

// An `mlp` with one hidden layer on a Lab's samples, in plain tensor arithmetic.
namespace retort::testing {

inline NamedTensors write_mlp(const std::string& file, int64_t width) {
  const at::Generator generator = RandomKey().child(file).generator();
  const NamedTensors mlp{{"hidden.0.linear.weight", at::randn({width, 64}, generator) / 8},
                         {"hidden.0.linear.bias", at::randn({width}, generator) / 8},
                         {"fc.weight", at::randn({4, width}, generator) / 3},
                         {"fc.bias", at::randn({4}, generator) / 3}};
  write_safetensors(file, mlp);
  return mlp;
}

inline at::Tensor linear_layer(const NamedTensors& model, const std::string& path, const at::Tensor& input) {
  return at::linear(input, model.at(path + ".weight"), model.at(path + ".bias"));
}

inline at::Tensor mlp_features(const NamedTensors& mlp, const at::Tensor& images) {
  return linear_layer(mlp, "hidden.0.linear", images.flatten(1)).relu();
}

inline at::Tensor mlp_scores(const NamedTensors& mlp, const at::Tensor& images) {
  return linear_layer(mlp, "fc", mlp_features(mlp, images));
}

inline NamedTensors gradients_at(NamedTensors model,
                                 const std::function<at::Tensor(const NamedTensors&)>& loss_of) {
  std::vector<at::Tensor> leaves;
  for (at::Tensor& tensor : model | std::views::values) {
    leaves.push_back(tensor = tensor.detach().requires_grad_());
  }
  std::ranges::copy(torch::autograd::grad({loss_of(model)}, leaves), std::views::values(model).begin());
  return model;
}

}  // namespace retort::testing
