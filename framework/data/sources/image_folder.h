#pragma once

#include "data/image_dataset.h"

namespace retort {

// Image files in a subfolder for each class, or in no subfolders and with no labels.
class ImageFolder : public ImageDataset {
 public:
  ImageFolder() : ImageDataset({.holdout = {}, .limit = {}, .limits_evenly = true}) {}

  void declare(Keys& keys) override;

 private:
  Listing list() const override;

  Located<fs::path> root_;
};

}  // namespace retort
