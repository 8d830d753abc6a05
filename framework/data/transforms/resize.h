#pragma once

#include <string>
#include <vector>

#include "data/transforms/frame.h"
#include "data/transforms/transform.h"

namespace retort {

// What `resize` and `random_resized_crop` share.
class Resizing : public Transform, public Framing {
 public:
  at::Tensor apply(const at::Tensor& images, std::span<const RandomKey> keys) const final;

 protected:
  void declare_size(Keys& keys, std::string_view help);
  void declare_filter(Keys& keys);

  const std::vector<int64_t>& sides() const { return sides_; }
  Interpolation interpolation() const { return interpolation_; }

 private:
  std::vector<int64_t> sides_;
  std::string filter_name_ = "bilinear";
  Interpolation interpolation_ = Interpolation::kBilinear;
  bool antialiases_ = true;
};

class Resize : public Resizing {
 public:
  void declare(Keys& keys) override;
  std::optional<Frame> frame(Extent image, RandomKey key) const override;

 private:
  Extent size_for(Extent image) const;

  std::optional<int64_t> max_size_;
};

class RandomResizedCrop : public Resizing {
 public:
  void declare(Keys& keys) override;
  std::optional<Frame> frame(Extent image, RandomKey key) const override;

 private:
  Region draw_region(Extent image, RandomKey key) const;

  std::vector<double> scale_ = {0.08, 1};
  std::vector<double> ratio_ = {3.0 / 4, 4.0 / 3};
};

}  // namespace retort
