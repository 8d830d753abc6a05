#pragma once

#include <memory>

#include "data/transforms/geometry.h"

namespace retort {

// Pixels whose channels are adjacent bytes. The steps are free, so a part, mirror or turn copies nothing.
struct PixelView {
  uint8_t* data = nullptr;
  Extent size;
  int64_t channels = 1;
  int64_t row_step = 0;
  int64_t column_step = 1;

  uint8_t* at(int64_t row, int64_t column) const { return data + row * row_step + column * column_step; }

  PixelView part(Region region) const {
    return {at(region.corner.top, region.corner.left), region.size, channels, row_step, column_step};
  }
};

// Pixels and the memory that they lie in.
struct Picture {
  Picture(Extent size, int64_t channels)
      : storage(std::make_unique_for_overwrite<Bytes>(size.area() * channels)),
        view{storage.get(), size, channels, size.width * channels, channels} {}

  using Bytes = uint8_t[];  // NOLINT(modernize-avoid-c-arrays): a vector would clear them.
  std::unique_ptr<Bytes> storage;
  PixelView view;
};

}  // namespace retort
