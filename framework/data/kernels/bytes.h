#pragma once

#include <cstdint>

namespace retort::kernels {

// (byte / 255 - mean) / deviation, to the very bits that torchvision gives.
void normalize_bytes(const uint8_t* bytes, int64_t count, float mean, float deviation, float* out);

// Reverses each row in place.
void mirror_bytes(uint8_t* plane, int64_t height, int64_t width);

}  // namespace retort::kernels
