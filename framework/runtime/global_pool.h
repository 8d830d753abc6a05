#pragma once

#include "passes/fusion.h"
#include "runtime/precision.h"

namespace retort {

// For average pooling to one pixel, in fp32: a layer whose gradient is a view of that pixel's. LibTorch would
// write it out whole, and not channels-last.
std::shared_ptr<const Layer> global_pool(const Node& head, Epilogue epilogue, Precision precision);

}  // namespace retort
