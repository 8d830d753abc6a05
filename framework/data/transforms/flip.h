#pragma once

#include "data/transforms/transform.h"

namespace retort {

class RandomFlip : public Transform {
 public:
  enum class Direction : uint8_t { kHorizontal, kVertical };

  explicit RandomFlip(Direction direction) : direction_(direction) {}

  void declare(Keys& keys) override;
  at::Tensor apply(const at::Tensor& images, std::span<const RandomKey> keys) const override;

 private:
  bool flips(RandomKey key) const { return RandomStream(key).uniform() < probability_; }

  template <class Pixel>
  void flip_some(const at::Tensor& images, std::span<const RandomKey> keys) const;

  Direction direction_;
  double probability_ = 0.5;
};

}  // namespace retort
