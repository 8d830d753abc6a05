#pragma once

#include <cstdint>
#include <vector>

#include "data/transforms/geometry.h"

namespace retort {

// Resampling along one axis. Each output is a weighted sum of `width` adjacent inputs.
struct Taps {
  // All the inputs that any output reads.
  int64_t start = 0;
  int64_t length = 0;

  int64_t width = 0;
  // Each output's first input, counted from `start`.
  std::vector<int64_t> firsts;
  // `width` for each output.
  std::vector<double> weights;

  int64_t outputs() const { return std::ssize(firsts); }
};

struct Resampling {
  Taps down;
  Taps across;
  // Bytes are rounded after each pass, so the order shows.
  bool goes_down_first = false;

  // The pixels that it reads.
  Region source() const { return {{down.start, across.start}, {down.length, across.length}}; }
  Extent size() const { return {down.outputs(), across.outputs()}; }
};

}  // namespace retort
