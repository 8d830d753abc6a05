#include "data/augmentations/order.h"

#include <ATen/ATen.h>
#include <spdlog/fmt/fmt.h>

#include "data/augmentations/augmentation.h"
#include "data/augmentations/mixer.h"
#include "data/transforms/normalize.h"

namespace retort {
namespace {

template <class Kind>
bool is_a(const std::shared_ptr<Transform>& transform) {
  return dynamic_cast<const Kind*>(transform.get()) != nullptr;
}

void check_colours_come_first(const Transforms& transforms, const at::Tensor& sample) {
  const auto late = std::find_if(std::ranges::find_if(transforms, is_a<Normalize>), transforms.end(),
                                 is_a<ColourAugmentation>);
  if (late != transforms.end()) {
    throw Mistake((*late)->where,
                  fmt::format("{} needs pixels in [0, 1], but comes after normalize", (*late)->type),
                  "move it before normalize");
  }
  const auto first = std::ranges::find_if(transforms, is_a<ColourAugmentation>);
  if (first != transforms.end() && sample.is_floating_point() && !sample.equal(sample.clamp(0, 1))) {
    throw Mistake(
        (*first)->where,
        fmt::format("{} needs pixels in [0, 1], but the first image has values from {:.3g} to {:.3g}",
                    (*first)->type, sample.min().item<float>(), sample.max().item<float>()),
        "store the images as uint8, and list normalize after it");
  }
}

// Normalising gives the same before and after mixing.
void check_mixers_come_last(const Transforms& transforms) {
  const auto mixer = std::ranges::find_if(transforms, is_a<Mixer>);
  const auto late = std::find_if(
      mixer, transforms.end(), [](const auto& each) { return !is_a<Mixer>(each) && !is_a<Normalize>(each); });
  if (late != transforms.end()) {
    throw Mistake(
        (*late)->where,
        fmt::format("{} comes after {}, which mixes finished batches", (*late)->type, (*mixer)->type),
        fmt::format("move {} to the end of the list", (*mixer)->type));
  }
}

}  // namespace

void check_order(const Transforms& transforms, const at::Tensor& sample) {
  check_colours_come_first(transforms, sample);
  check_mixers_come_last(transforms);
}

}  // namespace retort
