#pragma once

#include <array>
#include <span>

#include "data/augmentations/kernels/image_view.h"

namespace retort {

// Says where each pixel of the result comes from: column = [0] x + [1] y + [2], and row = [3] x + [4] y +
// [5]. All four are counted from the image's centre.
using AffineMap = std::array<double, 6>;

struct WarpOptions {
  bool is_bilinear = false;
  // What lies beyond the edges, for each channel, in the image's own units. Without it they are black.
  std::span<const float> fills;
};

// As torchvision's `affine` and `rotate`, in place.
void warp(ImageView image, const AffineMap& map, WarpOptions options);

}  // namespace retort
