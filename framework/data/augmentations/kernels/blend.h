#pragma once

#include <span>

namespace retort {

// Makes each value `own_share` of itself, and the rest of its fellow in `others`.
void blend_into(std::span<float> values, const float* others, double own_share);

}  // namespace retort
