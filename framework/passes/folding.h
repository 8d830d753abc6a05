#pragma once

#include "nn/graph.h"

namespace retort {

// Folds each fixed BatchNorm into a copy of the fixed convolution before it.
Graph fold_batch_norms(Graph graph);

// Leaves out each dropout that passes its input on unchanged, so that the layers around it can be joined.
Graph skip_idle_dropouts(Graph graph);

}  // namespace retort
