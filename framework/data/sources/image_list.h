#pragma once

#include "data/image_dataset.h"

namespace retort {

// The header's names for the columns that are read.
struct ImageColumns {
  std::string path = "path";
  std::string label = "label";

  void declare(Keys& keys);
};

// Image files that a table names, with or without their labels.
class ImageList : public ImageDataset {
 public:
  void declare(Keys& keys) override;

 private:
  Listing list() const override;
  Listing read_table(const fs::path& root) const;

  Located<fs::path> table_;
  std::optional<fs::path> root_;
  ImageColumns columns_;
  bool numbers_are_names_ = false;
};

}  // namespace retort
