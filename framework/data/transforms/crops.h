#pragma once

#include <string>
#include <vector>

#include "data/transforms/frame.h"
#include "data/transforms/transform.h"
#include "data/transforms/window.h"

namespace retort {

// The keys that `pad` and `random_crop` share.
class Padding {
 public:
  void declare(Keys& keys, bool is_required);

  // The size and first pixel of a padded image. Mirroring more than the image holds is a Mistake.
  Extent extent(Extent image) const;
  Corner corner() const { return {-side(1), -side(0)}; }

  const Border& border() const { return border_; }

 private:
  // Left, top, right and bottom are 0 to 3. A shorter list repeats.
  int64_t side(size_t index) const { return sides_[index % sides_.size()]; }

  std::vector<int64_t> sides_ = {0};
  std::string mode_ = "constant";
  Border border_;
};

class CropSize {
 public:
  void declare(Keys& keys);

  // A crop that is larger than `image` is a Mistake.
  Extent within(Extent image) const;

 private:
  std::vector<int64_t> sides_;
};

class Pad : public Transform {
 public:
  void declare(Keys& keys) override;
  at::Tensor apply(const at::Tensor& images, std::span<const RandomKey> keys) const override;

 private:
  Padding padding_;
};

class RandomCrop : public Transform, public Framing {
 public:
  void declare(Keys& keys) override;
  at::Tensor apply(const at::Tensor& images, std::span<const RandomKey> keys) const override;
  std::optional<Frame> frame(Extent image, RandomKey key) const override;

 private:
  Region draw_region(Extent image, RandomKey key) const;

  CropSize size_;
  Padding padding_;
};

class CenterCrop : public Transform, public Framing {
 public:
  void declare(Keys& keys) override;
  at::Tensor apply(const at::Tensor& images, std::span<const RandomKey> keys) const override;
  std::optional<Frame> frame(Extent image, RandomKey key) const override;

 private:
  CropSize size_;
};

}  // namespace retort
