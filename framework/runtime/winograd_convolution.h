#pragma once

#include "passes/fusion.h"
#include "runtime/precision.h"

namespace retort {

// For an fp32 convolution that Winograd's method runs faster than oneDNN does: a layer that uses it, forward
// and backward. The choice never depends on the batch's size.
std::shared_ptr<const Layer> winograd_convolution(const Node& head, Epilogue epilogue, Precision precision);

}  // namespace retort
