#pragma once

#include <cstdint>

// What the kernels of a CPU and of a GPU are called with.
namespace retort::kernels {

// A channels-last batch of images: one row for each pixel, in fp32 or bf16.
struct Matrix {
  int64_t rows;
  int64_t channels;
  bool is_bf16;
};

// Untyped pointers are matrices, and typed ones have a value for each channel.
struct BatchNormForward {
  const void* input;
  const void* residual;  // May be null.
  bool relu;             // A GPU's only activation.
  const float* weight;
  const float* bias;
  double eps;
  double momentum;
  float* running_mean;
  float* running_var;
  int64_t* batches_tracked;
  float* mean;
  float* inverse_std;
  void* output;
};

struct BatchNormBackward {
  const void* gradient;
  const void* input;
  const void* rectified_output;  // Null without a ReLU.
  const float* weight;
  const float* bias;
  const float* mean;
  const float* inverse_std;
  void* input_gradient;
  void* residual_gradient;  // May be null.
  float* weight_gradient;
  float* bias_gradient;
};

}  // namespace retort::kernels
