#include "data/images/image_reader.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <array>

#include "config/keys.h"
#include "data/images/image_file.h"
#include "data/kernels/resample.h"
#include "data/transforms/frame.h"
#include "data/transforms/normalize.h"
#include "data/transforms/transform_key.h"

namespace retort {
namespace {

const Framing* as_framing(const std::shared_ptr<Transform>& transform) {
  return dynamic_cast<const Framing*>(transform.get());
}

const Normalize* closing_normalize(const Transforms& transforms) {
  return transforms.empty() ? nullptr : dynamic_cast<const Normalize*>(transforms.back().get());
}

// Folds a transform into `frame`, if it can be.
bool fold_into(Frame& frame, const std::shared_ptr<Transform>& transform, RandomKey key) {
  if (as_framing(transform) == nullptr) {
    return false;
  }
  try {
    const std::optional<Frame> next = as_framing(transform)->frame(frame.shown.size, key);
    const std::optional<Frame> both = next ? frame.then(*next) : std::nullopt;
    frame = both.value_or(frame);
    return both.has_value();
  } catch (const Mistake& mistake) {
    throw Misfit(mistake, transform->where);
  }
}

at::Tensor decode_framed(ImageFile& file, const Frame& frame, int64_t channels) {
  const Resampling plan = frame.plan();
  const Picture picture = file.decode(plan.source(), channels > 1);
  const Extent size = frame.shown.size;
  at::Tensor image = at::empty({1, channels, size.height, size.width}, at::kByte);
  auto* planes = image.data_ptr<uint8_t>();
  kernels::resample_bytes(picture.view, plan, planes);
  for (int64_t channel = picture.view.channels; channel < channels; ++channel) {
    std::copy_n(planes, size.area(), planes + channel * size.area());
  }
  return image;
}

}  // namespace

void ImageReader::declare(Keys& keys) {
  keys.optional("transforms", transforms, "applied to each image, in order");
  keys.optional("channels", channels, "3 for RGB, or 1 for grey");
  keys.check(channels == 1 || channels == 3, "channels", "must be 1 or 3");
  keys.optional("upright", turns_upright, "turns each JPEG as its EXIF orientation says");
}

bool ImageReader::has_framing() const { return std::ranges::any_of(transforms, as_framing); }

at::Tensor ImageReader::read(const fs::path& path, int64_t index, RandomKey epoch_key) const {
  const size_t steps = transforms.size() - (closing_normalize(transforms) != nullptr ? 1 : 0);
  ImageFile file(path, turns_upright);
  Frame frame({{}, file.size()});
  size_t step = 0;
  while (step < steps && fold_into(frame, transforms[step], transform_key(epoch_key, index, step))) {
    ++step;
  }
  at::Tensor image = decode_framed(file, frame, channels);
  for (; step < steps; ++step) {
    try {
      image = transforms[step]->apply(image, std::array{transform_key(epoch_key, index, step)});
    } catch (const Mistake& mistake) {
      throw Misfit(mistake, transforms[step]->where);
    }
  }
  return image;
}

at::Tensor ImageReader::finish(const at::Tensor& images) const {
  const Normalize* normalize = closing_normalize(transforms);
  try {
    return normalize != nullptr ? normalize->apply(images, {}) : bytes_to_float(images);
  } catch (const Mistake& mistake) {
    throw mistake.at(transforms.back()->where);
  }
}

void ImageReader::finish_into(const at::Tensor& image, float* out) const {
  const Normalize* normalize = closing_normalize(transforms);
  write_normalized(
      image, per_channel(normalize != nullptr ? normalize->means() : std::vector{0.0}, image, "mean"),
      per_channel(normalize != nullptr ? normalize->deviations() : std::vector{1.0}, image, "std"), out);
}

}  // namespace retort
