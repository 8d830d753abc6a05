#pragma once

#include <cstdint>

namespace retort {

// The largest image that is decoded, or made by resizing.
inline constexpr int64_t kMostPixels = 120'000'000;

struct Extent {
  int64_t height = 0;
  int64_t width = 0;

  int64_t area() const { return height * width; }
  bool operator==(const Extent&) const = default;
};

// A window's first pixel, counted from the image's. It is negative in the padding above or to the left.
struct Corner {
  int64_t top = 0;
  int64_t left = 0;

  Corner operator+(Corner other) const { return {top + other.top, left + other.left}; }
};

struct Region {
  Corner corner;
  Extent size;

  int64_t bottom() const { return corner.top + size.height; }
  int64_t right() const { return corner.left + size.width; }
};

}  // namespace retort
