#pragma once

#include "config/keys.h"
#include "data/augmentations/kernels/image_view.h"
#include "data/transforms/transform.h"

namespace retort {

// A transform that changes each image in place, and only on the host.
class Augmentation : public Transform {
 public:
  at::Tensor apply(const at::Tensor& images, std::span<const RandomKey> keys) const override;

 protected:
  // Refuses images that do not fit. It sees every batch, whatever is drawn for it.
  virtual void check(const at::Tensor& images) const = 0;
  virtual void change(ImageView image, RandomStream& stream) const = 0;
};

// One that reads pixels as colours: 1 or 3 channels, not yet normalised.
class ColourAugmentation : public Augmentation {
 protected:
  void check(const at::Tensor& images) const override;
};

bool needs_host(const Transforms& transforms);

// A number in [low, high).
inline double draw_between(double low, double high, RandomStream& stream) {
  return low + (high - low) * stream.uniform();
}

// The key of a stream of its own.
inline RandomKey draw_key(RandomStream& stream) { return RandomKey(stream.below(int64_t{1} << 62U)); }

// Refuses values of `key` that are not one, or one for each channel, or that bytes cannot hold.
void check_pixel_values(const std::vector<double>& values, const at::Tensor& images, std::string_view key);
// Such values for each channel of an image, in its own units.
std::vector<float> in_units_of(ImageView image, const std::vector<double>& values);

}  // namespace retort
