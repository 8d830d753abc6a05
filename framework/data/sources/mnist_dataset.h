#pragma once

#include "data/sources/published_dataset.h"

namespace retort {

// MNIST, and datasets in its form: for each split, an idx file of grey images and one of labels from 0 to 9.
class MnistDataset : public PublishedDataset {
 public:
  using PublishedDataset::PublishedDataset;

 private:
  std::vector<std::string> downloads() const override;
  std::vector<fs::path> files_in(const fs::path& folder) const override;
  Samples read(const std::vector<fs::path>& files) const override;
};

}  // namespace retort
