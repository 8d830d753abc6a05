#include "data/transforms/transform.h"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <array>

#include "data/augmentations/order.h"
#include "data/transforms/pixels.h"
#include "data/transforms/transform_key.h"

namespace retort {

at::Tensor apply_transforms(const Transforms& transforms, at::Tensor inputs, std::span<const int64_t> indices,
                            RandomKey epoch_key) {
  std::vector<RandomKey> keys(indices.size());
  for (int64_t position = 0; position < std::ssize(transforms); ++position) {
    for (size_t sample = 0; sample < indices.size(); ++sample) {
      keys[sample] = transform_key(epoch_key, indices[sample], position);
    }
    inputs = transforms[position]->apply(inputs, keys);
  }
  return bytes_to_float(inputs);
}

void check_transforms(const Transforms& transforms, at::Tensor sample) {
  check_order(transforms, sample);
  for (const auto& transform : transforms) {
    if (sample.dim() != 4 || sample.scalar_type() == at::kLong) {
      throw Mistake(transform->where,
                    fmt::format("{} needs images, but each sample is {} of shape [{}]", transform->type,
                                sample.is_floating_point() ? "floats" : "integers",
                                fmt::join(sample.sizes().slice(1), ", ")),
                    "images are uint8 or float, with the shape [channels, height, width]");
    }
    try {
      sample = transform->apply(sample, std::array{RandomKey()});
    } catch (const Mistake& mistake) {
      throw mistake.at(transform->where);
    }
  }
}

}  // namespace retort
