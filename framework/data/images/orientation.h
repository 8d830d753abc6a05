#pragma once

#include <string_view>

#include "data/kernels/pixel_view.h"

namespace retort {

// How stored pixels are mirrored, and then transposed, to stand upright.
class Orientation {
 public:
  Orientation() = default;
  // From an EXIF block. One that is damaged, or says nothing of it, leaves the pixels as they are.
  explicit Orientation(std::string_view exif);

  Extent upright(Extent stored) const;
  PixelView upright(PixelView stored) const;
  // Where a part of the upright image lies in the stored one.
  Region stored(Region upright, Extent stored_size) const;

 private:
  bool reverses_rows_ = false;
  bool reverses_columns_ = false;
  bool transposes_ = false;
};

}  // namespace retort
