#pragma once

#include "nn/graph.h"
#include "nn/tensor_set.h"

namespace retort {

// For each node, whether one of `values` is computed from it.
std::vector<bool> feeds(const Graph& graph, const std::vector<ValueId>& values);
// The same, but only along the ways that a gradient takes.
std::vector<bool> gets_gradient_from(const Graph& graph, const std::vector<ValueId>& values);

// Drops the nodes that no output is computed from.
Graph prune(const Graph& graph);

// The parameters and buffers that the graph's layers hold.
TensorSet tensors_used(const Graph& graph);

}  // namespace retort
