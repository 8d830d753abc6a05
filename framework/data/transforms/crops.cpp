#include "data/transforms/crops.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cmath>

#include "config/keys.h"

namespace retort {
namespace {

constexpr double kMostPadding = 1024;

// Halves go to the even neighbour, as with Python's round, which torchvision uses.
int64_t half_of(int64_t spare) { return std::lrint(static_cast<double>(spare) / 2); }

}  // namespace

void Padding::declare(Keys& keys, bool is_required) {
  constexpr std::string_view kHelp =
      "pixels on all sides, [left and right, top and bottom] or [left, top, right, bottom]";
  (is_required ? keys.required("padding", sides_, kHelp) : keys.optional("padding", sides_, kHelp))
      .at_least(0)
      .at_most(kMostPadding);
  keys.check(sides_.size() == 1 || sides_.size() == 2 || sides_.size() == 4, "padding",
             fmt::format("expected 1, 2 or 4 values, not {}", sides_.size()));
  keys.optional("fill", border_.fill,
                "the padding's value, or one for each channel; in [0, 1] before normalize");

  const std::vector<std::string> modes = {"constant", "edge", "reflect", "symmetric"};  // As in Border::Mode.
  keys.optional("padding_mode", mode_, "what the padding holds").one_of(modes);
  border_.mode = static_cast<Border::Mode>(std::ranges::find(modes, mode_) - modes.begin());
  keys.check(border_.mode == Border::Mode::kConstant ||
                 std::ranges::all_of(border_.fill, [](double fill) { return fill == 0; }),
             "fill", "has no effect unless padding_mode is constant");
}

Extent Padding::extent(Extent image) const {
  if (border_.mode == Border::Mode::kReflect || border_.mode == Border::Mode::kSymmetric) {
    const int64_t skipped_edge = border_.mode == Border::Mode::kReflect ? 1 : 0;
    const Extent most{image.height - skipped_edge, image.width - skipped_edge};
    if (std::max(side(1), side(3)) > most.height || std::max(side(0), side(2)) > most.width) {
      throw Mistake(
          fmt::format("{} padding of a {}x{} image can add at most {} rows and {} columns on a side", mode_,
                      image.height, image.width, most.height, most.width));
    }
  }
  return {image.height + side(1) + side(3), image.width + side(0) + side(2)};
}

void CropSize::declare(Keys& keys) {
  keys.required("size", sides_, "the side of a square, or [height, width]").at_least(1);
  keys.check(sides_.size() == 1 || sides_.size() == 2, "size",
             fmt::format("expected 1 or 2 values, not {}", sides_.size()));
}

Extent CropSize::within(Extent image) const {
  const Extent crop{sides_.front(), sides_.back()};
  if (crop.height > image.height || crop.width > image.width) {
    throw Mistake(fmt::format("a {}x{} crop does not fit in a {}x{} image, padding included", crop.height,
                              crop.width, image.height, image.width),
                  "crop less, pad more, or resize first");
  }
  return crop;
}

void Pad::declare(Keys& keys) { padding_.declare(keys, true); }

at::Tensor Pad::apply(const at::Tensor& images, std::span<const RandomKey> keys) const {
  return cut_windows(images, std::vector(keys.size(), padding_.corner()), padding_.extent(extent_of(images)),
                     padding_.border());
}

void RandomCrop::declare(Keys& keys) {
  size_.declare(keys);
  padding_.declare(keys, false);
}

Region RandomCrop::draw_region(Extent image, RandomKey key) const {
  const Extent padded = padding_.extent(image);
  const Extent crop = size_.within(padded);
  RandomStream stream(key);
  const Corner drawn{stream.below(padded.height - crop.height + 1),
                     stream.below(padded.width - crop.width + 1)};
  return {padding_.corner() + drawn, crop};
}

at::Tensor RandomCrop::apply(const at::Tensor& images, std::span<const RandomKey> keys) const {
  const Extent image = extent_of(images);
  std::vector<Corner> corners(keys.size());
  std::ranges::transform(keys, corners.begin(),
                         [&](RandomKey key) { return draw_region(image, key).corner; });
  return cut_windows(images, corners, size_.within(padding_.extent(image)), padding_.border());
}

std::optional<Frame> RandomCrop::frame(Extent image, RandomKey key) const {
  return padding_.extent(image) == image ? std::optional(Frame(draw_region(image, key))) : std::nullopt;
}

void CenterCrop::declare(Keys& keys) { size_.declare(keys); }

at::Tensor CenterCrop::apply(const at::Tensor& images, std::span<const RandomKey> keys) const {
  const Region middle = frame(extent_of(images), RandomKey())->source;
  return cut_windows(images, std::vector(keys.size(), middle.corner), middle.size);
}

std::optional<Frame> CenterCrop::frame(Extent image, RandomKey /*key*/) const {
  const Extent crop = size_.within(image);
  return Frame({{half_of(image.height - crop.height), half_of(image.width - crop.width)}, crop});
}

}  // namespace retort
