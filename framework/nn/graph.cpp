#include "nn/graph.h"

#include "core/error.h"
#include "nn/module.h"

namespace retort {

int64_t ValueInfo::channel_axis() const {
  const size_t axis = axes.find('C');
  if (axis == std::string::npos) {
    throw Mistake(fmt::format("a value of shape {} has no channels", shape_text()));
  }
  return static_cast<int64_t>(axis);
}

std::string ValueInfo::shape_text() const {
  if (shape.size() < 2) {
    return "[N]";
  }
  return fmt::format("[N, {}]", fmt::join(shape.begin() + 1, shape.end(), ", "));
}

int64_t Node::flops() const {
  return layer
             ? 2 * layer->multiply_adds_per_output() * c10::multiply_integers(info.shape) / info.shape.front()
             : 0;
}

int64_t Graph::flops() const {
  int64_t total = 0;
  for (const Node& node : nodes) {
    total += node.flops();
  }
  return total;
}

}  // namespace retort
