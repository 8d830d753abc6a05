#pragma once

#include "nn/graph.h"

namespace retort {

// Connected nodes that are a fixed function of the batch alone: a frozen teacher, or a frozen first few
// layers.
struct FixedPart {
  // Its outputs are the values that the rest of the graph reads.
  Graph graph;
  // Where those lie in the whole graph.
  std::vector<ValueId> values;
};

std::vector<FixedPart> find_fixed_parts(const Graph& graph);

// Has the graph read these values from the batch, under their nodes' names.
Graph read_from_batch(Graph graph, const std::vector<ValueId>& values);

}  // namespace retort
