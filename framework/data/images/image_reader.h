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

  // [1, C, H, W] after every transform but a closing `normalize`, for the sample with this index. Only the
  // part that the leading crops show is decoded. A fault of the file's is Unreadable.
  at::Tensor read(const fs::path& path, int64_t index, RandomKey epoch_key) const;

  // What remains to make float32 samples of those: for a batch on any device, or straight into its memory.
  at::Tensor finish(const at::Tensor& images) const;
  void finish_into(const at::Tensor& image, float* out) const;
};

}  // namespace retort
