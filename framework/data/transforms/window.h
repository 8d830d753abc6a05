#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "data/transforms/geometry.h"

namespace retort {

inline Extent extent_of(const at::Tensor& images) { return {images.size(2), images.size(3)}; }

// What lies beyond an image's edges.
struct Border {
  enum class Mode : uint8_t { kConstant, kEdge, kReflect, kSymmetric };

  Mode mode = Mode::kConstant;
  std::vector<double> fill = {0};
};

// One window from each image. A window may reach past the edges, so this is padding and cropping in one pass.
at::Tensor cut_windows(const at::Tensor& images, std::span<const Corner> corners, Extent size,
                       const Border& border = {});

}  // namespace retort
