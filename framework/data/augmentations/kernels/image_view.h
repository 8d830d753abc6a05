#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <type_traits>

// The loops of this folder round where torchvision's tensor operations do, so that bytes come out the same.
// They are built without contraction, and call std::fma where those fuse.
namespace retort {

// One image on the host, as [channels, height, width].
struct ImageView {
  void* pixels = nullptr;
  // From 0 to 255. Otherwise they are floats from 0 to 1.
  bool has_bytes = false;
  int64_t channels = 0;
  int64_t height = 0;
  int64_t width = 0;

  int64_t area() const { return height * width; }
  int64_t size() const { return channels * area(); }
  float white() const { return has_bytes ? 255 : 1; }

  // Calls `work` with the pixels, as their own type.
  template <class Work>
  void visit(const Work& work) const {
    has_bytes ? work(static_cast<uint8_t*>(pixels)) : work(static_cast<float*>(pixels));
  }
};

template <class Pixel>
inline constexpr bool kIsByte = std::is_same_v<Pixel, uint8_t>;

// A byte drops the fraction.
template <class Pixel>
void store_clamped(float value, Pixel& pixel) {
  pixel = static_cast<Pixel>(std::min(std::max(value, 0.0F), kIsByte<Pixel> ? 255.0F : 1.0F));
}

// Bytes take the nearest whole number.
template <class Pixel>
Pixel nearest_pixel(float value) {
  return static_cast<Pixel>(kIsByte<Pixel> ? std::rint(value) : value);
}

}  // namespace retort
