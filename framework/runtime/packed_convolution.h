#pragma once

#include "passes/fusion.h"
#include "runtime/precision.h"

namespace retort {

// For a fixed convolution in a build without oneDNN: one call of the copy inside LibTorch, which also does
// the epilogue, on weights that are cast and packed once.
std::shared_ptr<const Layer> packed_convolution(const Node& head, Epilogue epilogue, Precision precision);

}  // namespace retort
