#pragma once

#include "runtime/convolver.h"

namespace retort {

// Takes over from `general` what that is slow at in fp32: weight gradients, and the forward pass over an
// image's few channels. Null if there is nothing to take, or no `general`.
c10::intrusive_ptr<Convolver> patch_convolver(const ConvOptions& conv, bool fixed,
                                              c10::intrusive_ptr<Convolver> general);

}  // namespace retort
