#pragma once

#include "runtime/convolver.h"

namespace retort::onednn {

// For any convolution in any floating type, by primitives that are planned once. Null in a build without
// oneDNN.
c10::intrusive_ptr<Convolver> planned_convolver(const ConvOptions& conv, bool fixed);

}  // namespace retort::onednn
