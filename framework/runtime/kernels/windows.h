#pragma once

#include <cstdint>

namespace retort::kernels {

// The square windows that a convolution or pooling reads.
struct Windows {
  int64_t size;
  int64_t stride;
  int64_t padding;

  // The first row or column of an output's window. It may lie in the padding.
  int64_t start(int64_t output) const { return output * stride - padding; }
};

}  // namespace retort::kernels
