#pragma once

#include "runtime/kernels/images.h"
#include "runtime/kernels/windows.h"

// Convolution of each channel by itself, for at least a vector of channels. Filters are
// [row][column][channel]. No result depends on the number of threads.
namespace retort::kernels::depthwise {

constexpr bool has_kernel(int64_t size) { return size == 3 || size == 5; }

void convolve(const Images& input, Windows windows, const float* filters, const Images& output);

void input_gradient(const Images& output_gradient, Windows windows, const float* filters,
                    const Images& gradient);

void filter_gradient(const Images& input, Windows windows, const Images& output_gradient, float* gradient);

}  // namespace retort::kernels::depthwise
