#pragma once

#include "nn/norm_layers.h"
#include "nn/simple_layers.h"
#include "nn/weighted_layers.h"

// What several convolutional architectures share.
namespace retort {

// A square convolution that keeps the image's size but for its stride. The defaults suit one before
// BatchNorm.
struct SquareConvolution {
  int64_t in_channels;
  int64_t out_channels;
  int64_t size = 1;
  int64_t stride = 1;
  int64_t groups = 1;
  bool bias = false;
  Initialization init{fills::kaiming_fan_out(), fills::zeros()};

  operator ConvOptions() const;
};

// Appends the convolution, BatchNorm and, unless it is none, the activation.
void append_conv_norm(Sequential& layers, const SquareConvolution& conv,
                      Activation activation = Activation::kNone, BatchNormOptions norm = {});

// The 3x3 max-pooling that halves the image after a stem.
void add_stem_pool(Module& model, const std::string& name);

// `avgpool` and `flatten`.
void add_global_pool(Sequential& model);

// How the dense layers of several architectures start.
inline Initialization small_normal_init() { return {fills::normal(0.01), fills::zeros()}; }

}  // namespace retort
