#include "runtime/precision.h"

#include "runtime/onednn.h"

namespace retort {

Precision::Precision(c10::ScalarType dtype)
    : storage(dtype), arithmetic(onednn_supports(dtype) ? dtype : at::kFloat) {}

}  // namespace retort
