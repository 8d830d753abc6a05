#pragma once

#include <optional>

#include "nn/graph.h"

namespace retort {

// For each value, the one node that reads it. Empty if several do or if it is an output, since a rewrite
// must then keep it.
std::vector<std::optional<ValueId>> sole_readers(const Graph& graph);

// Whether a node is a fixed function of its inputs, so that its weights may be copied and rearranged.
inline bool is_fixed(const Node& node) {
  return !node.training && !node.needs_gradient && !node.weights_move;
}

}  // namespace retort
