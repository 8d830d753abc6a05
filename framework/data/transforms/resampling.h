#pragma once

#include <ATen/core/Tensor.h>

#include <span>

#include "data/kernels/taps.h"

namespace retort {

// Each image by its own plan. The plans all give the same size.
at::Tensor resample(const at::Tensor& images, std::span<const Resampling> plans);

}  // namespace retort
