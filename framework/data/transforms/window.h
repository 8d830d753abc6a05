#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

namespace retort {

struct Extent {
  int64_t height = 0;
  int64_t width = 0;
};

// A window's first pixel, counted from the image's. It is negative in the padding above or to the left.
struct Corner {
  int64_t top = 0;
  int64_t left = 0;
};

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
