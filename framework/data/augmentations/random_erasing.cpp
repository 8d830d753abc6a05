#include <ATen/ATen.h>

#include "data/augmentations/augmentation.h"
#include "data/augmentations/augmentations.h"
#include "data/transforms/pixels.h"

namespace retort {
namespace {

struct Eraser {
  std::vector<double> values = {0};
  bool is_noise = false;
};

}  // namespace

template <>
struct Codec<Eraser> {
  static void read(const ConfigNode& node, Eraser& eraser, Mistakes& mistakes) {
    eraser.is_noise = node.is_scalar() && node.text == "random";
    if (!eraser.is_noise) {
      Codec<std::vector<double>>::read(node, eraser.values, mistakes);
    }
  }

  static void describe(const Eraser& eraser, KeyInfo& info) {
    Codec<std::vector<double>>::describe(eraser.values, info);
    info.type += ", or random";
    info.fallback = eraser.is_noise ? "random" : info.fallback;
  }
};

namespace {

class RandomErasing : public Augmentation {
 public:
  void declare(Keys& keys) override {
    keys.optional("p", probability_, "the chance that an image loses a part").at_least(0).at_most(1);
    keys.optional("scale", scale_, "the least and most of the area").length(2).at_least(0).at_most(1);
    keys.optional("ratio", ratio_, "the least and most of its height over its width").length(2).above(0);
    keys.optional("value", eraser_, "what fills it: one value, one for each channel, or normal noise");
    keys.check(std::ranges::is_sorted(scale_), "scale", "expected [min, max]");
    keys.check(std::ranges::is_sorted(ratio_), "ratio", "expected [min, max]");
  }

  at::Tensor apply(const at::Tensor& images, std::span<const RandomKey> keys) const override {
    return Augmentation::apply(eraser_.is_noise ? bytes_to_float(images) : images, keys);
  }

 private:
  static constexpr int kAttempts = 10;

  void check(const at::Tensor& images) const override { check_pixel_values(eraser_.values, images, "value"); }

  void change(ImageView image, RandomStream& stream) const override {
    const int attempts = stream.uniform() < probability_ ? kAttempts : 0;
    for (int attempt = 0; attempt < attempts; ++attempt) {
      const double area = static_cast<double>(image.area()) * draw_between(scale_[0], scale_[1], stream);
      const double ratio = std::exp(draw_between(std::log(ratio_[0]), std::log(ratio_[1]), stream));
      const double height = std::rint(std::sqrt(area * ratio));
      const double width = std::rint(std::sqrt(area / ratio));
      if (height < static_cast<double>(image.height) && width < static_cast<double>(image.width)) {
        erase(image, static_cast<int64_t>(height), static_cast<int64_t>(width), stream);
        return;
      }
    }
  }

  void erase(ImageView image, int64_t height, int64_t width, RandomStream& stream) const {
    const int64_t top = stream.below(image.height - height + 1);
    const int64_t left = stream.below(image.width - width + 1);
    const std::vector<float> values = in_units_of(image, eraser_.values);
    // Unlike most of ATen, this draws on one thread.
    const at::Tensor noise = eraser_.is_noise
                                 ? at::randn({image.channels * height * width}, draw_key(stream).generator())
                                 : at::Tensor();
    image.visit([&]<class Pixel>(Pixel* pixels) {
      for (int64_t line = 0; line < image.channels * height; ++line) {
        const int64_t channel = line / height;
        Pixel* out = pixels + channel * image.area() + (top + line % height) * image.width + left;
        noise.defined() ? std::copy_n(noise.const_data_ptr<float>() + line * width, width, out)
                        : std::fill_n(out, width, static_cast<Pixel>(values[channel]));
      }
    });
  }

  double probability_ = 0.5;
  std::vector<double> scale_ = {0.02, 0.33};
  std::vector<double> ratio_ = {0.3, 3.3};
  Eraser eraser_;
};

}  // namespace

void register_random_erasing(Registry& registry) {
  registry.add<RandomErasing>("random_erasing", "blanks a random rectangle");
}

}  // namespace retort
