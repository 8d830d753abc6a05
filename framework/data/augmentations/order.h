#pragma once

#include "data/transforms/transform.h"

namespace retort {

// Refuses an augmentation in a place where it would do something other than its name says. `sample` is a
// batch as the first transform gets it.
void check_order(const Transforms& transforms, const at::Tensor& sample);

}  // namespace retort
