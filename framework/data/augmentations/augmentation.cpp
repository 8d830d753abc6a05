#include "data/augmentations/augmentation.h"

#include <spdlog/fmt/fmt.h>

#include "data/transforms/pixels.h"

namespace retort {

at::Tensor Augmentation::apply(const at::Tensor& images, std::span<const RandomKey> keys) const {
  TORCH_CHECK(images.is_cpu() && images.is_contiguous(), type, " needs contiguous images on the host");
  check(images);
  ImageView image{images.data_ptr(), images.scalar_type() == at::kByte, images.size(1), images.size(2),
                  images.size(3)};
  for (const RandomKey key : keys) {
    RandomStream stream(key);
    change(image, stream);
    image.visit([&](auto* pixels) { image.pixels = pixels + image.size(); });
  }
  return images;
}

void ColourAugmentation::check(const at::Tensor& images) const {
  if (images.size(1) != 1 && images.size(1) != 3) {
    throw Mistake(fmt::format("{} needs images of 1 or 3 channels, not {}", type, images.size(1)),
                  "images are [channels, height, width]");
  }
}

bool needs_host(const Transforms& transforms) {
  return std::ranges::any_of(
      transforms, [](const auto& each) { return dynamic_cast<const Augmentation*>(each.get()) != nullptr; });
}

void check_pixel_values(const std::vector<double>& values, const at::Tensor& images, std::string_view key) {
  const std::vector<float> expanded = per_channel(values, images, key);
  if (images.scalar_type() == at::kByte) {
    check_pixel_range(expanded, key);
  }
}

std::vector<float> in_units_of(ImageView image, const std::vector<double>& values) {
  std::vector<float> expanded;
  for (int64_t channel = 0; channel < image.channels && !values.empty(); ++channel) {
    const double value = values[channel % values.size()];
    expanded.push_back(static_cast<float>(image.has_bytes ? std::round(255 * value) : value));
  }
  return expanded;
}

}  // namespace retort
