#include "data/augmentations/kernels/blend.h"

namespace retort {

void blend_into(std::span<float> values, const float* others, double own_share) {
  const auto own = static_cast<float>(own_share);
  const auto rest = static_cast<float>(1 - own_share);
  for (float& value : values) {
    value = *others++ * rest + value * own;
  }
}

}  // namespace retort
