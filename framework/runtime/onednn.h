#pragma once

#include "passes/fusion.h"
#include "runtime/precision.h"

namespace retort {

// Whether LibTorch's oneDNN can run convolutions in this type on this CPU.
bool onednn_supports(c10::ScalarType dtype);

// For a fixed convolution: one oneDNN call that also does its epilogue, on weights that are cast and packed
// once.
std::shared_ptr<const Layer> pack_convolution(const Node& head, Epilogue epilogue, Precision precision);

}  // namespace retort
