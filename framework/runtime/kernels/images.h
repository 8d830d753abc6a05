#pragma once

#include <cstdint>

namespace retort::kernels {

// A channels-last batch of fp32 images.
struct Images {
  float* data;
  int64_t count;
  int64_t height;
  int64_t width;
  int64_t channels;

  int64_t offset(int64_t image, int64_t y, int64_t x) const {
    return ((image * height + y) * width + x) * channels;
  }
};

// Channels are handled in vectors, and in groups of two vectors, which fill a cache line.
inline constexpr int64_t kLanes = 8;
inline constexpr int64_t kGroup = 2 * kLanes;

// Whether this CPU can run the kernels that take Images.
inline bool has_avx2() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return false;
#endif
}

}  // namespace retort::kernels
