#pragma once

#include <optional>

#include "core/random.h"
#include "data/kernels/taps.h"
#include "data/transforms/geometry.h"

namespace retort {

enum class Interpolation : uint8_t { kNearest, kBilinear, kBicubic };

// A way to show an image: cut out `source`, resize that to `scaled`, and keep `shown` of the result.
struct Frame {
  explicit Frame(Region cut) : Frame(cut, cut.size, Interpolation::kNearest) {}
  Frame(Region cut, Extent size, Interpolation method)
      : source(cut), scaled(size), interpolation(method), shown{{}, size} {}

  // This frame and then `next` as one, unless both resize.
  std::optional<Frame> then(Frame next) const;

  // What Pillow would do, for the shown pixels alone. Showing over kMostPixels is a Mistake.
  Resampling plan() const;

  Region source;
  Extent scaled;
  Interpolation interpolation;
  Region shown;
};

// A transform that resizes or crops. It can tell beforehand which part of a file needs to be decoded.
class Framing {
 public:
  virtual ~Framing() = default;

  // What it does to an image of this size, or nothing if that takes more than the image's own pixels.
  virtual std::optional<Frame> frame(Extent image, RandomKey key) const = 0;
};

}  // namespace retort
