#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <span>
#include <vector>

#include "config/registry.h"
#include "core/random.h"

namespace retort {

// Changes a whole batch of images. It runs on the loader's workers, so on the host it keeps to plain loops:
// an ATen operation would start a team of threads that competes with the trainer's. On a GPU it must not wait
// for results.
class Transform : public Component {
 public:
  static constexpr std::string_view kKind = "transform";

  // `images` is contiguous, [N, C, H, W], and may be overwritten. It is float32, or uint8 with 255 standing
  // for 1, and so is the result. Image i draws from keys[i]. Images that do not fit are a Mistake.
  virtual at::Tensor apply(const at::Tensor& images, std::span<const RandomKey> keys) const = 0;
};

using Transforms = std::vector<std::shared_ptr<Transform>>;

// Transforms the samples with these indices, and turns any uint8 pixels into float32.
at::Tensor apply_transforms(const Transforms& transforms, at::Tensor inputs, std::span<const int64_t> indices,
                            RandomKey epoch_key);

// Tries the transforms on a batch of one sample. One that does not fit is a Mistake at its own place.
void check_transforms(const Transforms& transforms, at::Tensor sample);

}  // namespace retort
