#include <ATen/ATen.h>

#include <cstring>

#include "data/augmentations/augmentation.h"
#include "data/augmentations/augmentations.h"
#include "data/augmentations/kernels/colour.h"

namespace retort {
namespace {

class Grayscale : public ColourAugmentation {
 public:
  void declare(Keys& keys) override {
    keys.optional("num_output_channels", channels_, "1, or 3 equal ones");
    keys.check(channels_ == 1 || channels_ == 3, "num_output_channels", "must be 1 or 3");
  }

  at::Tensor apply(const at::Tensor& images, std::span<const RandomKey> keys) const override {
    const at::Tensor grey = ColourAugmentation::apply(images, keys);
    at::Tensor result = at::empty({grey.size(0), channels_, grey.size(2), grey.size(3)}, grey.options());
    const int64_t plane_bytes = grey.size(2) * grey.size(3) * grey.element_size();
    for (int64_t plane = 0; plane < result.size(0) * channels_; ++plane) {
      std::memcpy(static_cast<char*>(result.data_ptr()) + plane * plane_bytes,
                  static_cast<const char*>(grey.data_ptr()) + plane / channels_ * grey.size(1) * plane_bytes,
                  plane_bytes);
    }
    return result;
  }

 private:
  void change(ImageView image, RandomStream& /*stream*/) const override { turn_grey(image); }

  int64_t channels_ = 1;
};

class RandomGrayscale : public ColourAugmentation {
 public:
  void declare(Keys& keys) override {
    keys.optional("p", probability_, "the chance that an image turns grey").at_least(0).at_most(1);
  }

 private:
  void change(ImageView image, RandomStream& stream) const override {
    if (stream.uniform() < probability_) {
      turn_grey(image);
    }
  }

  double probability_ = 0.1;
};

}  // namespace

void register_grayscales(Registry& registry) {
  registry.add<Grayscale>("grayscale", "makes images grey, or gives grey ones three channels");
  registry.add<RandomGrayscale>("random_grayscale", "makes some images grey, and keeps their channels");
}

}  // namespace retort
