#pragma once

#include <array>
#include <utility>

#include "runtime/kernels/vector.h"

// Lavin and Gray (2016): four outputs of a three-tap filter g over six inputs d are A'[(G g) * (B' d)], at
// six multiplications. The points are 0, +-a, +-b and infinity.
namespace retort::kernels::winograd {

template <size_t N>
using Line = std::array<Vector, N>;

// These lose less precision than the usual 1 and 2, and their powers are exact in fp32.
inline constexpr float kA = 0.625F;
inline constexpr float kB = 1.5F;
inline constexpr float kA2 = kA * kA;
inline constexpr float kB2 = kB * kB;
inline constexpr float kScaleAtZero = 1 / (kA2 * kB2);
inline constexpr float kScaleAtA = 1 / (2 * kA2 * (kA2 - kB2));
inline constexpr float kScaleAtB = 1 / (2 * kB2 * (kB2 - kA2));

// B' d
inline constexpr auto kFromInputs = [](const Line<6>& d) -> Line<6> {
  const Vector even_a = d[4] - kB2 * d[2];
  const Vector odd_a = d[3] - kB2 * d[1];
  const Vector even_b = d[4] - kA2 * d[2];
  const Vector odd_b = d[3] - kA2 * d[1];
  return {d[4] - (kA2 + kB2) * d[2] + kA2 * kB2 * d[0],
          even_a + kA * odd_a,
          even_a - kA * odd_a,
          even_b + kB * odd_b,
          even_b - kB * odd_b,
          d[5] - (kA2 + kB2) * d[3] + kA2 * kB2 * d[1]};
};

// G g
inline constexpr auto kFromTaps = [](const Line<3>& g) -> Line<6> {
  const Vector even_a = kScaleAtA * (g[0] + kA2 * g[2]);
  const Vector even_b = kScaleAtB * (g[0] + kB2 * g[2]);
  return {kScaleAtZero * g[0],
          even_a + kScaleAtA * kA * g[1],
          even_a - kScaleAtA * kA * g[1],
          even_b + kScaleAtB * kB * g[1],
          even_b - kScaleAtB * kB * g[1],
          g[2]};
};

// A' m
inline constexpr auto kToOutputs = [](const Line<6>& m) -> Line<4> {
  const Vector sum_a = m[1] + m[2];
  const Vector difference_a = m[1] - m[2];
  const Vector sum_b = m[3] + m[4];
  const Vector difference_b = m[3] - m[4];
  return {m[0] + sum_a + sum_b, kA * difference_a + kB * difference_b, kA2 * sum_a + kB2 * sum_b,
          m[5] + kA2 * kA * difference_a + kB2 * kB * difference_b};
};

// A y, which takes gradients back through `kToOutputs`.
inline constexpr auto kFromOutputs = [](const Line<4>& y) -> Line<6> {
  const Vector even_a = y[0] + kA2 * y[2];
  const Vector odd_a = y[1] + kA2 * y[3];
  const Vector even_b = y[0] + kB2 * y[2];
  const Vector odd_b = y[1] + kB2 * y[3];
  return {y[0], even_a + kA * odd_a, even_a - kA * odd_a, even_b + kB * odd_b, even_b - kB * odd_b, y[3]};
};

// G' u, which takes gradients back through `kFromTaps`.
inline constexpr auto kToTaps = [](const Line<6>& u) -> Line<3> {
  const Vector sum_a = kScaleAtA * (u[1] + u[2]);
  const Vector sum_b = kScaleAtB * (u[3] + u[4]);
  return {kScaleAtZero * u[0] + sum_a + sum_b,
          kScaleAtA * kA * (u[1] - u[2]) + kScaleAtB * kB * (u[3] - u[4]), u[5] + kA2 * sum_a + kB2 * sum_b};
};

template <size_t N, class Element>
Line<N> make_line(Element element) {
  return [&]<size_t... Index>(std::index_sequence<Index...>) {
    return Line<N>{element(Index)...};
  }(std::make_index_sequence<N>{});
}

// Applies one of the above to each column that `read(column)` gives and then to each row, and hands the
// result to `write(row, column, value)`.
template <size_t In, class Transform, class Read, class Write>
void transform_square(Transform transform, Read read, Write write) {
  constexpr size_t kOut = std::tuple_size_v<decltype(transform(Line<In>{}))>;
  std::array<Line<In>, kOut> rows;
#pragma GCC unroll 6
  for (size_t column = 0; column < In; ++column) {
    const Line<kOut> result = transform(read(column));
#pragma GCC unroll 6
    for (size_t row = 0; row < kOut; ++row) {
      rows[row][column] = result[row];
    }
  }
#pragma GCC unroll 6
  for (size_t row = 0; row < kOut; ++row) {
    const Line<kOut> result = transform(rows[row]);
#pragma GCC unroll 6
    for (size_t column = 0; column < kOut; ++column) {
      write(row, column, result[column]);
    }
  }
}

}  // namespace retort::kernels::winograd
