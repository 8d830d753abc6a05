#include "data/transforms/flip.h"

#include <ATen/ATen.h>

#include <algorithm>

#include "config/keys.h"
#include "core/transfer.h"
#include "data/kernels/bytes.h"

namespace retort {
namespace {

template <class Pixel>
void reverse_columns(Pixel* plane, int64_t height, int64_t width) {
  if constexpr (std::is_same_v<Pixel, uint8_t>) {
    kernels::mirror_bytes(plane, height, width);
  } else {
    for (Pixel* row = plane; row < plane + height * width; row += width) {
      std::reverse(row, row + width);
    }
  }
}

template <class Pixel>
void reverse_rows(Pixel* plane, int64_t height, int64_t width) {
  for (int64_t row = 0; row < height / 2; ++row) {
    std::swap_ranges(plane + row * width, plane + (row + 1) * width, plane + (height - 1 - row) * width);
  }
}

}  // namespace

void RandomFlip::declare(Keys& keys) {
  keys.optional("p", probability_, "the chance that an image is flipped").at_least(0).at_most(1);
}

template <class Pixel>
void RandomFlip::flip_some(const at::Tensor& images, std::span<const RandomKey> keys) const {
  const auto flip = direction_ == Direction::kHorizontal ? reverse_columns<Pixel> : reverse_rows<Pixel>;
  const int64_t channels = images.size(1);
  const int64_t height = images.size(2);
  const int64_t width = images.size(3);
  auto* pixels = images.data_ptr<Pixel>();
  for (int64_t image = 0; image < images.size(0); ++image) {
    if (flips(keys[image])) {
      for (int64_t plane = image * channels; plane < (image + 1) * channels; ++plane) {
        flip(pixels + plane * height * width, height, width);
      }
    }
  }
}

at::Tensor RandomFlip::apply(const at::Tensor& images, std::span<const RandomKey> keys) const {
  if (!images.is_cpu()) {
    const at::Tensor chosen = at::empty({images.size(0), 1, 1, 1}, at::kBool);
    std::ranges::transform(keys, chosen.data_ptr<bool>(), [&](RandomKey key) { return flips(key); });
    return at::where(send_to(images.device(), chosen),
                     images.flip(direction_ == Direction::kHorizontal ? 3 : 2), images);
  }
  if (images.scalar_type() == at::kByte) {
    flip_some<uint8_t>(images, keys);
  } else {
    flip_some<float>(images, keys);
  }
  return images;
}

}  // namespace retort
