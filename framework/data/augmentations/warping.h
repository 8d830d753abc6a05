#pragma once

#include <cmath>
#include <numbers>

#include "data/augmentations/augmentation.h"
#include "data/augmentations/kernels/warp.h"

namespace retort {

// An augmentation that shears, shifts or turns images.
class Warping : public ColourAugmentation {
 protected:
  void declare_warping(Keys& keys) {
    keys.optional("interpolation", interpolation_, "for shears and rotations")
        .one_of({"nearest", "bilinear"});
    keys.optional("fill", fill_,
                  "what moves in from beyond the edges, or a value for each channel; else black")
        .at_least(0);
  }

  void move(ImageView image, const AffineMap& map) const {
    warp(image, map, {interpolation_ == "bilinear", in_units_of(image, fill_)});
  }

  // Anticlockwise.
  void rotate(ImageView image, double degrees) const {
    const double angle = degrees * std::numbers::pi / 180;
    move(image, {std::cos(angle), -std::sin(angle), 0, std::sin(angle), std::cos(angle), 0});
  }

 private:
  void check(const at::Tensor& images) const override {
    ColourAugmentation::check(images);
    if (!fill_.empty()) {
      check_pixel_values(fill_, images, "fill");
    }
  }

  std::string interpolation_ = "nearest";
  std::vector<double> fill_;
};

}  // namespace retort
