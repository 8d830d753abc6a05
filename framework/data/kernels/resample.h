#pragma once

#include "data/kernels/pixel_view.h"
#include "data/kernels/taps.h"

namespace retort::kernels {

// With Pillow's rounding. `source` is just the pixels that are read, and `planes` gets a plane for each
// channel.
void resample_bytes(const PixelView& source, const Resampling& plan, uint8_t* planes);

// The same for one plane of floats, whose rows are `row_step` apart.
void resample_floats(const float* source, int64_t row_step, const Resampling& plan, float* plane);

}  // namespace retort::kernels
