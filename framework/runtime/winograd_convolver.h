#pragma once

#include "runtime/convolver.h"

namespace retort {

// For fp32. Null unless Winograd's method runs this convolution faster than oneDNN does.
c10::intrusive_ptr<Convolver> winograd_convolver(const ConvOptions& conv, const Shape& output, bool fixed);

}  // namespace retort
