#pragma once

#include "passes/fusion.h"
#include "runtime/precision.h"

namespace retort {

// For a convolution: a layer that runs it by the fastest Convolver, forward and backward. A fixed one does
// its epilogue in the same pass. The choice never depends on the batch's size.
std::shared_ptr<const Layer> cpu_convolution(const Node& head, Epilogue epilogue, Precision precision);

}  // namespace retort
