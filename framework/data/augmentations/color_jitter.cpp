#include "data/augmentations/augmentation.h"
#include "data/augmentations/augmentations.h"
#include "data/augmentations/kernels/colour.h"
#include "data/selection.h"

namespace retort {
namespace {

// One of the four things that are jittered.
struct Jitter {
  std::string_view name;
  void (*adjust)(ImageView, double);
  double neutral;
  double least;
  double most;
  // How far from neutral it may go, or [min, max].
  std::vector<double> given = {0};

  double low() const { return given.size() == 1 ? std::max(neutral - given[0], least) : given[0]; }
  double high() const { return given.size() == 1 ? neutral + given[0] : given[1]; }

  void declare(Keys& keys, std::string_view help) {
    keys.optional(name, given, help).at_least(least).at_most(most);
    keys.check((given.size() == 1 && given[0] >= 0) || (given.size() == 2 && given[0] <= given[1]), name,
               "expected one number that is not negative, or [min, max]");
  }
};

class ColorJitter : public ColourAugmentation {
 public:
  void declare(Keys& keys) override {
    for (Jitter& jitter : jitters_) {
      jitter.declare(keys, jitter.name == "hue" ? "the largest turn of the colour wheel, or [min, max]"
                                                : "how far its factor may be from 1, or [min, max]");
    }
  }

 private:
  static constexpr double kMostFactor = 255;

  void change(ImageView image, RandomStream& stream) const override {
    for (const int64_t index : shuffled_indices(std::ssize(jitters_), draw_key(stream))) {
      const Jitter& jitter = jitters_[index];
      if (jitter.low() != jitter.neutral || jitter.high() != jitter.neutral) {
        jitter.adjust(image, draw_between(jitter.low(), jitter.high(), stream));
      }
    }
  }

  std::array<Jitter, 4> jitters_ = {{{"brightness", adjust_brightness, 1, 0, kMostFactor},
                                     {"contrast", adjust_contrast, 1, 0, kMostFactor},
                                     {"saturation", adjust_saturation, 1, 0, kMostFactor},
                                     {"hue", adjust_hue, 0, -0.5, 0.5}}};
};

}  // namespace

void register_color_jitter(Registry& registry) {
  registry.add<ColorJitter>("color_jitter",
                            "changes brightness, contrast, saturation and hue, in a random order");
}

}  // namespace retort
