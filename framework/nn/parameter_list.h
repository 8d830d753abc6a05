#pragma once

#include "nn/module_tree.h"
#include "nn/tensor_set.h"

namespace retort {

// All the parameters under a module, end to end in the order of their names. It ignores its input.
class ParameterList : public Layer {
 public:
  explicit ParameterList(Module& module) : Layer("ParameterList") {
    TensorSet listed;
    for (const auto& [name, tensor] : parameters_of(module)) {
      if (listed.insert(tensor)) {
        add_parameter(name, tensor);
      }
    }
  }

  at::Tensor compute(const Tensors& /*inputs*/, const LayerCall& /*call*/) const override {
    return at::flatten_dense_tensors(own_parameters() | std::views::values | std::ranges::to<Tensors>());
  }
  std::string output_axes() const override { return "?"; }
};

}  // namespace retort
