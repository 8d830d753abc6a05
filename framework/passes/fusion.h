#pragma once

#include <functional>

#include "nn/simple_layers.h"

namespace retort {

// What follows a layer and can be done in the same pass over memory.
struct Epilogue {
  // The fused layer's second input is added to its result.
  bool add = false;
  // Only a ReLU follows an add.
  Activation activation = Activation::kNone;

  bool rectifies() const { return activation == Activation::kRelu; }

  // Does it in passes of its own, given the fused layer's inputs.
  at::Tensor apply(const at::Tensor& result, const Tensors& inputs) const {
    return activate(add ? result + inputs[1] : result, activation);
  }
  // Does what is left after a kernel that added, and applied either the activation or none.
  at::Tensor finish(const at::Tensor& result, Activation applied) const {
    return applied == activation ? result : activate(result, activation);
  }
};

// Gives the layer that does the work of `head` and its epilogue, or null to leave them as they are.
using Fuser = std::function<std::shared_ptr<const Layer>(const Node& head, Epilogue epilogue)>;

enum class Fusing : uint8_t { kOnlyRelu, kAnyActivation };

// Offers each node to `fuser`, with the add and activation after it. A value that is read elsewhere is kept.
Graph fuse(Graph graph, const Fuser& fuser, Fusing fusing = Fusing::kOnlyRelu);

}  // namespace retort
