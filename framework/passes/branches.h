#pragma once

#include "nn/graph.h"

namespace retort {

// For each node, whether it can run beside those that train: it is fixed, and shares no value but the batch
// with one that is not. A frozen teacher's nodes usually can.
std::vector<bool> independent_fixed_nodes(const Graph& graph);

}  // namespace retort
