#include "data/transforms/resize.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cmath>

#include "config/keys.h"
#include "data/transforms/resampling.h"
#include "data/transforms/window.h"

namespace retort {
namespace {

constexpr double kLongestResizedSide = 8192;
constexpr int kCropAttempts = 10;

}  // namespace

void Resizing::declare_size(Keys& keys, std::string_view help) {
  keys.required("size", sides_, help).at_least(1).at_most(kLongestResizedSide);
  keys.check(sides_.size() == 1 || sides_.size() == 2, "size",
             fmt::format("expected 1 or 2 values, not {}", sides_.size()));
}

void Resizing::declare_filter(Keys& keys) {
  const std::vector<std::string> names = {"nearest", "bilinear", "bicubic"};  // As in Interpolation.
  keys.optional("interpolation", filter_name_, "Pillow's filter of that name").one_of(names);
  interpolation_ = static_cast<Interpolation>(std::ranges::find(names, filter_name_) - names.begin());
  keys.optional("antialias", antialiases_, "always true, as for Pillow's images in torchvision");
  keys.check(antialiases_, "antialias", "cannot be turned off");
}

at::Tensor Resizing::apply(const at::Tensor& images, std::span<const RandomKey> keys) const {
  std::vector<Resampling> plans(keys.size());
  std::ranges::transform(keys, plans.begin(),
                         [&](RandomKey key) { return frame(extent_of(images), key)->plan(); });
  return resample(images, plans);
}

void Resize::declare(Keys& keys) {
  declare_size(keys, "the shorter side, or [height, width]");
  keys.optional("max_size", max_size_, "shrinks the image further until its longer side is at most this");
  declare_filter(keys);
  keys.check(!max_size_ || (sides().size() == 1 && *max_size_ > sides().front()), "max_size",
             "needs a `size` of one value, and must be larger than that");
}

Extent Resize::size_for(Extent image) const {
  if (sides().size() == 2) {
    return {sides().front(), sides().back()};
  }
  int64_t shorter = sides().front();
  int64_t longer = shorter * std::max(image.height, image.width) / std::min(image.height, image.width);
  if (max_size_ && longer > *max_size_) {
    shorter = std::max<int64_t>(*max_size_ * shorter / longer, 1);
    longer = *max_size_;
  }
  return image.width <= image.height ? Extent{longer, shorter} : Extent{shorter, longer};
}

std::optional<Frame> Resize::frame(Extent image, RandomKey /*key*/) const {
  return Frame({{}, image}, size_for(image), interpolation());
}

void RandomResizedCrop::declare(Keys& keys) {
  declare_size(keys, "the side of a square, or [height, width]");
  keys.optional("scale", scale_, "the least and most of the image's area to cut out").at_least(0).length(2);
  keys.optional("ratio", ratio_, "the least and most width for a unit of height").above(0).length(2);
  declare_filter(keys);
  keys.check(std::ranges::is_sorted(scale_), "scale", "give the smaller value first");
  keys.check(std::ranges::is_sorted(ratio_), "ratio", "give the smaller value first");
  keys.check(scale_.empty() || (scale_.front() <= 1 && scale_.back() > 0), "scale",
             "these are shares of the area, such as [0.08, 1]");
}

Region RandomResizedCrop::draw_region(Extent image, RandomKey key) const {
  RandomStream stream(key);
  const auto height = static_cast<double>(image.height);
  const auto width = static_cast<double>(image.width);
  for (int attempt = 0; attempt < kCropAttempts; ++attempt) {
    const double area = height * width * std::lerp(scale_[0], scale_[1], stream.uniform());
    const double ratio = std::exp(std::lerp(std::log(ratio_[0]), std::log(ratio_[1]), stream.uniform()));
    const Extent size{std::lrint(std::sqrt(area / ratio)), std::lrint(std::sqrt(area * ratio))};
    if (size.height > 0 && size.height <= image.height && size.width > 0 && size.width <= image.width) {
      return {{stream.below(image.height - size.height + 1), stream.below(image.width - size.width + 1)},
              size};
    }
  }
  // The largest middle part of an allowed shape.
  const Extent size{std::lrint(std::clamp(width / ratio_[0], 1.0, height)),
                    std::lrint(std::clamp(height * ratio_[1], 1.0, width))};
  return {{(image.height - size.height) / 2, (image.width - size.width) / 2}, size};
}

std::optional<Frame> RandomResizedCrop::frame(Extent image, RandomKey key) const {
  return Frame(draw_region(image, key), {sides().front(), sides().back()}, interpolation());
}

}  // namespace retort
