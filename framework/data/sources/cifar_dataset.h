#pragma once

#include "data/sources/published_dataset.h"

namespace retort {

// What differs between CIFAR-10 and CIFAR-100.
struct CifarLayout {
  int64_t num_classes = 0;
  int64_t label_bytes = 0;  // They come before each image, and the last is its class.
  std::vector<std::string> train_files;
  std::vector<std::string> test_files;
};

// The binary version of CIFAR, unpacked or in the publication's one archive.
class CifarDataset : public PublishedDataset {
 public:
  CifarDataset(Publication source, CifarLayout layout)
      : PublishedDataset(std::move(source)), layout_(std::move(layout)) {}

 private:
  std::vector<std::string> downloads() const override { return {archive_name()}; }
  std::vector<fs::path> files_in(const fs::path& folder) const override;
  Samples read(const std::vector<fs::path>& files) const override;

  const std::string& archive_name() const { return publication().checksums.begin()->first; }
  const std::vector<std::string>& record_files() const {
    return is_train() ? layout_.train_files : layout_.test_files;
  }

  CifarLayout layout_;
};

}  // namespace retort
