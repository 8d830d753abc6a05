#pragma once

#include "nn/module.h"

namespace retort {

// One token of each sample: [N, T, C] becomes [N, C].
class SelectToken : public Layer {
 public:
  explicit SelectToken(int64_t index) : Layer("SelectToken"), place(index) {}

  at::Tensor compute(const Tensors& inputs, const LayerCall& /*call*/) const override {
    TORCH_CHECK(inputs[0].dim() == 3, "it takes [N, T, C]");
    return inputs[0].select(1, place);
  }

  const int64_t place;
};

}  // namespace retort
