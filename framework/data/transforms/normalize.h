#pragma once

#include "config/keys.h"
#include "data/transforms/pixels.h"
#include "data/transforms/transform.h"

namespace retort {

class Normalize : public Transform {
 public:
  void declare(Keys& keys) override {
    keys.required("mean", means_, "one value, or one for each channel");
    keys.required("std", deviations_, "one value, or one for each channel").above(0);
  }

  at::Tensor apply(const at::Tensor& images, std::span<const RandomKey> /*keys*/) const override {
    const std::vector<float> means = per_channel(means_, images, "mean");
    if (images.scalar_type() == at::kByte) {
      check_pixel_range(means, "mean");
    }
    return normalize_pixels(images, means, per_channel(deviations_, images, "std"));
  }

  const std::vector<double>& means() const { return means_; }
  const std::vector<double>& deviations() const { return deviations_; }

 private:
  std::vector<double> means_;
  std::vector<double> deviations_;
};

}  // namespace retort
