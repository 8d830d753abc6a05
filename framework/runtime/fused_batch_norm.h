#pragma once

#include "passes/fusion.h"
#include "runtime/execution.h"

namespace retort {

// For a BatchNorm2d in training on the CPU: a layer that does it and its epilogue in two passes over
// memory, forward and backward.
std::shared_ptr<const Layer> fuse_batch_norm(const Node& head, Epilogue epilogue, const Execution& execution);

}  // namespace retort
