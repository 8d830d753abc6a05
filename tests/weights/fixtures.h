#pragma once

#include <ATen/ATen.h>

#include <string>

#include "tests/support/expectations.h"
#include "tests/support/scoped_variable.h"
#include "tests/support/scratch.h"
#include "weights/tensor_bytes.h"
#include "weights/tensor_names.h"

namespace retort::testing {

// A file written by tests/reference/make_weights.py.
inline fs::path reference_weights(const std::string& name) {
  return fs::path(RETORT_SOURCE_DIR) / "tests/reference/weights" / name;
}

inline ::testing::AssertionResult have_same_bits(const NamedTensors& actual, const NamedTensors& expected) {
  if (names_of(actual) != names_of(expected)) {
    return ::testing::AssertionFailure() << "the names are " << ::testing::PrintToString(names_of(actual));
  }
  for (const auto& [name, tensor] : actual) {
    const at::Tensor& other = expected.at(name);
    if (tensor.dtype() != other.dtype() || tensor.sizes() != other.sizes() ||
        bytes_of(tensor).view != bytes_of(other).view) {
      return ::testing::AssertionFailure() << name << " is " << tensor << ", not " << other;
    }
  }
  return ::testing::AssertionSuccess();
}

}  // namespace retort::testing
