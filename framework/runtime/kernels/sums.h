#pragma once

#include <array>

#include "runtime/kernels/vector.h"

namespace retort::kernels {

// Rows of one group's sums. Up to six rows stay in registers.
template <int Rows>
class Sums {
 public:
  Sums() = default;
  explicit Sums(const float* from) {
#pragma GCC unroll 12
    for (int part = 0; part < 2 * Rows; ++part) {
      parts_[part] = load_vector(from + part * kLanes);
    }
  }

  // Adds the group at `values` to each row, times that row's factor.
  void add(const float* values, const float* factors, int64_t factor_stride) {
    const Vector low = load_vector(values);
    const Vector high = load_vector(values + kLanes);
#pragma GCC unroll 6
    for (int row = 0; row < Rows; ++row) {
      parts_[2 * row] += factors[row * factor_stride] * low;
      parts_[2 * row + 1] += factors[row * factor_stride] * high;
    }
  }

  void store(float* to, int64_t row_stride) const {
#pragma GCC unroll 12
    for (int part = 0; part < 2 * Rows; ++part) {
      store_vector(parts_[part], to + part / 2 * row_stride + part % 2 * kLanes);
    }
  }

 private:
  std::array<Vector, 2 * Rows> parts_{};
};

}  // namespace retort::kernels
