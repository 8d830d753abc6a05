#pragma once

#include "data/transforms/transform.h"

namespace retort {

// A transform that mixes each sample of a batch with the one before it, labels and all. Datasets pass over
// it: `with_mixing` applies it to their finished batches.
class Mixer : public Transform {
 public:
  at::Tensor apply(const at::Tensor& images, std::span<const RandomKey> /*keys*/) const final {
    return images;
  }

  // Mixes float32 images on the host, in place. Returns how much of each is still its own.
  virtual double mix(const at::Tensor& images, RandomStream& stream) const = 0;

  // How many classes the mixed labels are to have, or 0 for those of the data.
  virtual int64_t num_classes() const = 0;
};

std::vector<std::shared_ptr<const Mixer>> mixers_among(const Transforms& transforms);
// The most that any of them asks for.
int64_t classes_asked_by(const Transforms& transforms);

// Makes each row of a float32 tensor `own_share` of itself, and the rest of the row before it.
void blend_with_previous(const at::Tensor& rows, double own_share);

}  // namespace retort
