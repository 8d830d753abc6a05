#pragma once

#include <span>

#include "nn/graph.h"
#include "runtime/execution.h"

namespace retort {

// Rewrites a graph of fixed nodes so that its convolutions run in int8, with the ranges that its values take
// on the calibration batches. Values stay in int8 from one convolution to the next, and the outputs are
// floating point. The new layers have their weights and scales as buffers. It is a Mistake on a GPU, in a
// build without oneDNN, and for a graph without convolutions.
Graph quantize_to_int8(const Graph& fixed, std::span<const NamedTensors> calibration,
                       const Execution& execution);

}  // namespace retort
