#pragma once

#include <c10/core/Allocator.h>

#include "nn/activation.h"
#include "runtime/kernels/images.h"
#include "runtime/kernels/windows.h"

// Convolution as a product with blocks of patches, each the values in one output's window. Filters are
// [output][row][column][input]. No result depends on the number of threads, and no image's output on the rest
// of its batch.
namespace retort::kernels::patches {

// The filters as `convolve` wants them. Each has `length` values.
c10::DataPtr pack(const float* filters, int64_t outputs, int64_t length);

// output = activation(sum + bias). The bias may be null.
void convolve(const Images& input, Windows windows, const c10::DataPtr& packed, const float* bias,
              Activation activation, const Images& output);

void filter_gradient(const Images& input, Windows windows, const Images& output_gradient, float* gradient);

}  // namespace retort::kernels::patches
