#pragma once

#include "nn/module.h"

namespace retort {

// Whether LibTorch's oneDNN can run convolutions in this type on this CPU.
bool onednn_supports(c10::ScalarType dtype);

// How a CPU multiplies values of a type. Without instructions for the type, LibTorch's own loops are over
// ten times slower than fp32. So operands are rounded and widened, and only the result is rounded again,
// as such instructions would do.
struct Precision {
  explicit Precision(c10::ScalarType dtype);

  bool is_emulated() const { return arithmetic != storage; }

  // An undefined tensor stays so.
  at::Tensor operand(const at::Tensor& tensor) const {
    return tensor.defined() ? tensor.to(storage).to(arithmetic) : tensor;
  }
  at::Tensor result(const at::Tensor& tensor) const { return tensor.to(storage); }

  c10::ScalarType storage;
  c10::ScalarType arithmetic;
};

}  // namespace retort
