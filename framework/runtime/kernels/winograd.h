#pragma once

#include <c10/core/Allocator.h>

#include "runtime/kernels/images.h"

// Winograd's F(4x4, 3x3), which does a quarter of the multiplications: 3x3 convolutions with a stride and
// padding of 1, over whole groups of channels. No result depends on the number of threads, and no image's
// output on the rest of its batch.
namespace retort::kernels::winograd {

// The side of the squares of outputs that are computed together.
inline constexpr int64_t kTile = 4;

// 3x3 filters in any layout.
struct Filters {
  float* data;
  int64_t outputs;
  int64_t inputs;
  int64_t output_stride;
  int64_t input_stride;
  int64_t row_stride;
  int64_t column_stride;

  float& at(int64_t output, int64_t input, int64_t row, int64_t column) const {
    return data[output * output_stride + input * input_stride + row * row_stride + column * column_stride];
  }

  // The filters that take a gradient from the outputs back to the inputs.
  Filters reversed() const {
    return {&at(0, 0, 2, 2), inputs, outputs, input_stride, output_stride, -row_stride, -column_stride};
  }
};

// output = relu(sum + bias + residual). The pointers may be null.
struct Finish {
  const float* bias = nullptr;
  const float* residual = nullptr;
  bool relu = false;
};

// The filters as `convolve` wants them.
c10::DataPtr pack(const Filters& filters);

void convolve(const Images& input, const c10::DataPtr& packed, const Finish& finish, const Images& output);

void filter_gradient(const Images& input, const Images& output_gradient, const Filters& gradient);

}  // namespace retort::kernels::winograd
