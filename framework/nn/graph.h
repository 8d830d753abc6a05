#pragma once

#include <c10/core/ScalarType.h>

#include <memory>
#include <string>
#include <vector>

namespace retort {

class Layer;
class Module;

using Shape = std::vector<int64_t>;

// What the dry run learnt about a value.
struct ValueInfo {
  Shape shape;
  c10::ScalarType dtype = c10::kFloat;
  // Each axis's role: N samples, C channels or classes, T tokens, H and W pixels, ? anything else.
  std::string axes;
  // The batch entry that marks this value's real tokens, if it has padding.
  std::string mask;
  // The stage's input whose samples its rows are, such as "unlabelled". Empty for those that the labels fit.
  std::string rows = {};

  // Where C is. A value without channels is a Mistake.
  int64_t channel_axis() const;
  int64_t channels() const { return shape[static_cast<size_t>(channel_axis())]; }
  // Such as "[N, 16, 32, 32]".
  std::string shape_text() const;
};

// A node's place in its graph, which also names its one output.
using ValueId = size_t;

struct Node {
  // Unique and stable, such as "student.layer1.0.relu#1". Without a layer, the batch entry that it reads.
  std::string name;
  std::shared_ptr<const Layer> layer;
  std::vector<ValueId> inputs;
  // The innermost named module that made this node.
  const Module* owner = nullptr;
  ValueInfo info;
  bool training = false;
  bool needs_gradient = false;
  // Its tensors change between steps although it does not train, as a mean teacher's do.
  bool weights_move = false;

  // Floating-point operations for one sample, counting a multiply-add as two.
  int64_t flops() const;

  template <class T>
  const T* layer_as() const {
    return dynamic_cast<const T*>(layer.get());
  }
};

// Nodes in the order in which they run.
struct Graph {
  std::vector<Node> nodes;
  std::vector<ValueId> outputs;

  int64_t flops() const;
};

}  // namespace retort
