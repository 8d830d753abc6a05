#pragma once

#include "nn/graph.h"
#include "runtime/execution.h"

namespace retort {

// Joins attention's three layers into LibTorch's fused kernel, which stores no scores. Attention stays as it
// is where its scores or probabilities are hooked, or dropped out.
Graph fuse_attention(Graph graph, const Execution& execution);

}  // namespace retort
