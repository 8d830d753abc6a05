#pragma once

#include "core/files.h"
#include "data/transforms/transform.h"

namespace retort {

// A transform's Mistake, with the transform's place, for a caller that can name the image.
struct Misfit : Mistake {
  Misfit(const Mistake& mistake, Location place) : Mistake(mistake), where(std::move(place)) {}

  Location where;
};

// Turns files into samples, one at a time and on the calling thread.
struct ImageReader {
  Transforms transforms;
  int64_t channels = 3;
  bool turns_upright = true;

  void declare(Keys& keys);

  bool has_framing() const;
  // How many transforms must see single images. A closing `normalize` may take a batch, on any device.
  size_t steps_for_single_images() const;

  // [1, C, H, W] after the first `steps` transforms, for the sample with this index. Only the part that the
  // leading crops show is decoded. A fault of the file's is Unreadable.
  at::Tensor read(const fs::path& path, size_t steps, int64_t index, RandomKey epoch_key) const;

  // Runs the transforms from `first` up to `end`, with the keys that they have in the whole list.
  at::Tensor run(size_t first, size_t end, at::Tensor images, std::span<const int64_t> indices,
                 RandomKey epoch_key) const;
};

}  // namespace retort
