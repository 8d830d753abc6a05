#include "data/images/image_reader.h"

#include <ATen/ATen.h>

#include <algorithm>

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

size_t ImageReader::steps_for_single_images() const {
  const bool ends_in_normalize =
      !transforms.empty() && dynamic_cast<const Normalize*>(transforms.back().get()) != nullptr;
  return transforms.size() - (ends_in_normalize ? 1 : 0);
}

at::Tensor ImageReader::read(const fs::path& path, size_t steps, int64_t index, RandomKey epoch_key) const {
  ImageFile file(path, turns_upright);
  Frame frame({{}, file.size()});
  size_t folded = 0;
  while (folded < steps && fold_into(frame, transforms[folded], transform_key(epoch_key, index, folded))) {
    ++folded;
  }
  return run(folded, steps, decode_framed(file, frame, channels), {&index, 1}, epoch_key);
}

at::Tensor ImageReader::run(size_t first, size_t end, at::Tensor images, std::span<const int64_t> indices,
                            RandomKey epoch_key) const {
  std::vector<RandomKey> keys(indices.size());
  for (size_t step = first; step < end; ++step) {
    std::ranges::transform(indices, keys.begin(),
                           [&](int64_t index) { return transform_key(epoch_key, index, step); });
    try {
      images = transforms[step]->apply(images, keys);
    } catch (const Mistake& mistake) {
      throw Misfit(mistake, transforms[step]->where);
    }
  }
  return images;
}

}  // namespace retort
