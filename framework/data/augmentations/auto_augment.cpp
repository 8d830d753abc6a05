#include <spdlog/fmt/fmt.h>

#include "data/augmentations/augmentation.h"
#include "data/augmentations/augmentations.h"
#include "data/augmentations/kernels/colour.h"
#include "data/augmentations/warping.h"

namespace retort {
namespace {

// How far the operations go in the last bin.
struct Reach {
  double shear;
  double columns;
  double rows;
  double degrees;
  double factor;
  int dropped_bits;
};

// A place on a scale of equal steps.
struct Bin {
  int64_t index;
  int64_t last;

  // As torch.linspace gives it, in float32 and from the nearer end.
  double between(double from, double to) const {
    const auto start = static_cast<float>(from);
    const auto end = static_cast<float>(to);
    const float step = (end - start) / static_cast<float>(last);
    return index < (last + 1) / 2 ? std::fma(step, static_cast<float>(index), start)
                                  : std::fma(step, static_cast<float>(index - last), end);
  }

  int bits_left(int most_dropped) const {
    return static_cast<int>(std::lrint(8 - static_cast<float>(index) /
                                               static_cast<float>(static_cast<double>(last) / most_dropped)));
  }
};

// The fourteen operations from which RandAugment and TrivialAugment draw.
class AutoAugment : public Warping {
 public:
  void declare(Keys& keys) override {
    keys.optional("num_magnitude_bins", bins_, "the number of strengths, from none to the full one")
        .at_least(2)
        .at_most(kMostBins);
    declare_warping(keys);
  }

 protected:
  int64_t bins() const { return bins_; }

  void operate(ImageView image, RandomStream& stream, int64_t bin_index, const Reach& reach) const {
    const auto operation = static_cast<Operation>(stream.below(kOperations));
    const Bin bin{bin_index, bins_ - 1};
    const double sign = stream.below(2) == 0 ? 1 : -1;
    const auto amount = [&](double most) { return sign * bin.between(0, most); };
    using enum Operation;
    switch (operation) {
      case kIdentity:
        break;
      case kShearX:
        shear(image, amount(reach.shear), 0);
        break;
      case kShearY:
        shear(image, 0, amount(reach.shear));
        break;
      case kTranslateX:
        move(image, {1, 0, -std::trunc(amount(reach.columns)), 0, 1, 0});
        break;
      case kTranslateY:
        move(image, {1, 0, 0, 0, 1, -std::trunc(amount(reach.rows))});
        break;
      case kRotate:
        rotate(image, amount(reach.degrees));
        break;
      case kBrightness:
        adjust_brightness(image, 1 + amount(reach.factor));
        break;
      case kColor:
        adjust_saturation(image, 1 + amount(reach.factor));
        break;
      case kContrast:
        adjust_contrast(image, 1 + amount(reach.factor));
        break;
      case kSharpness:
        adjust_sharpness(image, 1 + amount(reach.factor));
        break;
      case kPosterize:
        posterize(image, bin.bits_left(reach.dropped_bits));
        break;
      case kSolarize:
        solarize(image, bin.between(1, 0));
        break;
      case kAutoContrast:
        autocontrast(image);
        break;
      case kEqualize:
        equalize(image);
        break;
    }
  }

 private:
  enum class Operation : uint8_t {
    kIdentity,
    kShearX,
    kShearY,
    kTranslateX,
    kTranslateY,
    kRotate,
    kBrightness,
    kColor,
    kContrast,
    kSharpness,
    kPosterize,
    kSolarize,
    kAutoContrast,
    kEqualize
  };
  static constexpr int64_t kOperations = 14;
  static constexpr double kMostBins = 1024;

  // The top left corner stays in place.
  void shear(ImageView image, double across, double down) const {
    move(image, {1, across, across * static_cast<double>(image.height) / 2, down, 1,
                 down * static_cast<double>(image.width) / 2});
  }

  int64_t bins_ = 31;
};

class RandAugment : public AutoAugment {
 public:
  void declare(Keys& keys) override {
    keys.optional("num_ops", operations_, "how many operations each image gets")
        .at_least(0)
        .at_most(kMostOperations);
    keys.optional("magnitude", magnitude_, "their strength, as a bin counted from 0").at_least(0);
    AutoAugment::declare(keys);
    keys.check(magnitude_ < bins(), "magnitude",
               fmt::format("magnitude is {}, but must be below num_magnitude_bins, which is {}", magnitude_,
                           bins()));
  }

 private:
  static constexpr double kMostOperations = 100;
  static constexpr double kMostShift = 150.0 / 331.0;

  void change(ImageView image, RandomStream& stream) const override {
    const Reach reach{.shear = 0.3,
                      .columns = kMostShift * static_cast<double>(image.width),
                      .rows = kMostShift * static_cast<double>(image.height),
                      .degrees = 30,
                      .factor = 0.9,
                      .dropped_bits = 4};
    for (int64_t done = 0; done < operations_; ++done) {
      operate(image, stream, magnitude_, reach);
    }
  }

  int64_t operations_ = 2;
  int64_t magnitude_ = 9;
};

class TrivialAugment : public AutoAugment {
  void change(ImageView image, RandomStream& stream) const override {
    operate(image, stream, stream.below(bins()),
            {.shear = 0.99, .columns = 32, .rows = 32, .degrees = 135, .factor = 0.99, .dropped_bits = 6});
  }
};

}  // namespace

void register_auto_augments(Registry& registry) {
  registry.add<RandAugment>("rand_augment", "applies a few of 14 operations, at one strength");
  registry.add<TrivialAugment>("trivial_augment", "applies one of 14 operations, at a random strength");
  registry.add<TrivialAugment>("trivial_augment_wide", "torchvision's name for trivial_augment");
}

}  // namespace retort
