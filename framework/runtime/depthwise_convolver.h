#pragma once

#include "runtime/convolver.h"

namespace retort {

// For a 3x3 or 5x5 convolution of each channel by itself that trains in fp32, and otherwise null. A fixed one
// gains more from oneDNN, which fuses what follows it.
c10::intrusive_ptr<Convolver> depthwise_convolver(const ConvOptions& conv, bool fixed);

}  // namespace retort
