#pragma once

#include "passes/fusion.h"
#include "runtime/precision.h"

namespace retort {

// For a convolution or fully connected layer whose precision is emulated: the same layer in fp32, on rounded
// operands.
std::shared_ptr<const Layer> emulate_precision(const Node& head, Epilogue epilogue, Precision precision);

}  // namespace retort
