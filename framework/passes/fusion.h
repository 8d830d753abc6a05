#pragma once

#include <functional>

#include "nn/module.h"

namespace retort {

// What follows a layer and can be done in the same pass over memory.
struct Epilogue {
  // The fused layer's second input is added to its result.
  bool add = false;
  bool relu = false;

  // Does it in passes of its own, given the fused layer's inputs.
  at::Tensor apply(const at::Tensor& result, const Tensors& inputs) const {
    const at::Tensor sum = add ? result + inputs[1] : result;
    return relu ? sum.relu() : sum;
  }
};

// Gives the layer that does the work of `head` and its epilogue, or null to leave them as they are.
using Fuser = std::function<std::shared_ptr<const Layer>(const Node& head, Epilogue epilogue)>;

// Offers each node to `fuser`, with the add and ReLU after it. A value that is read elsewhere is kept.
Graph fuse(Graph graph, const Fuser& fuser);

}  // namespace retort
