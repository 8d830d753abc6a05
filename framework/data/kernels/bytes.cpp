#include "data/kernels/bytes.h"

#include <algorithm>

#include "data/kernels/dispatch.h"

namespace retort::kernels {

void normalize_bytes(const uint8_t* bytes, int64_t count, float mean, float deviation, float* out) {
  run_with_best_instructions([=] {
    for (int64_t index = 0; index < count; ++index) {
      out[index] = (static_cast<float>(bytes[index]) / 255 - mean) / deviation;
    }
  });
}

void mirror_bytes(uint8_t* plane, int64_t height, int64_t width) {
  run_with_best_instructions([=] {
    for (uint8_t* row = plane; row < plane + height * width; row += width) {
      std::reverse(row, row + width);
    }
  });
}

}  // namespace retort::kernels
