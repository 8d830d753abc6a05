#pragma once

#include "passes/fusion.h"
#include "runtime/precision.h"

namespace retort {

using CpuFuser = std::shared_ptr<const Layer> (*)(const Node& head, Epilogue epilogue, Precision precision);

// For a fixed fully connected layer in fp32: a 1x1 convolution by `fuser`, whose pixels are the samples.
// MKL's product rounds a row by its place in the batch, and a teacher that does cannot be stored.
std::shared_ptr<const Layer> fixed_linear(const Node& head, Epilogue epilogue, Precision precision,
                                          CpuFuser fuser);

}  // namespace retort
