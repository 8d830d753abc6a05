#pragma once

#include "passes/fusion.h"
#include "runtime/precision.h"

namespace retort {

// For 2x2 or 3x3 max-pooling with a stride of 2, in fp32: a layer that finds each maximum again in the
// backward pass, which costs less than storing its place.
std::shared_ptr<const Layer> halving_pool(const Node& head, Epilogue epilogue, Precision precision);

}  // namespace retort
