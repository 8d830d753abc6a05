#pragma once

#include "nn/graph.h"

namespace retort {

// Folds each fixed BatchNorm into a copy of the fixed convolution before it.
Graph fold_batch_norms(Graph graph);

}  // namespace retort
