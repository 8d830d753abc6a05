#pragma once

#include "nn/norm_layers.h"
#include "nn/weighted_layers.h"

namespace retort {

// A convolution that keeps a map's height and width.
inline ConvOptions same_size(int64_t in_channels, int64_t out_channels, int64_t kernel_size, bool bias) {
  return {.in_channels = in_channels,
          .out_channels = out_channels,
          .kernel_size = {kernel_size, kernel_size},
          .padding = {kernel_size / 2, kernel_size / 2},
          .bias = bias};
}

inline std::shared_ptr<Sequential> with_batch_norm(const ConvOptions& convolution) {
  auto layers = std::make_shared<Sequential>();
  layers->append<Conv2d>(convolution);
  layers->append<BatchNorm>(convolution.out_channels);
  return layers;
}

}  // namespace retort
