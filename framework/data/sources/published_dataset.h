#pragma once

#include <map>

#include "data/in_memory_dataset.h"

namespace retort {

// Where a well-known dataset's files can be had.
struct Publication {
  std::string url;                               // Of the folder that holds the files.
  std::map<std::string, std::string> checksums;  // SHA-256, by file name.
  fs::path subfolder;                            // Where torchvision or the archive puts the files.
  fs::path system_folder = {};                   // Where Debian's package does.
  fs::path pickled_folder = {};                  // Where torchvision keeps a version that only Python reads.
};

// A dataset that is found on this machine, or else downloaded.
class PublishedDataset : public InMemoryDataset {
 public:
  explicit PublishedDataset(Publication publication) : publication_(std::move(publication)) {}

  void declare(Keys& keys) override;

 protected:
  bool is_train() const { return split_ == "train"; }
  const Publication& publication() const { return publication_; }

  static bool is_file(const fs::path& path);
  // The class indices as int64. One that is too high is a Mistake that names `origin`.
  static at::Tensor checked_labels(const at::Tensor& bytes, int64_t num_classes, std::string_view origin);

 private:
  // This split's files, or none unless the folder has them all.
  virtual std::vector<fs::path> files_in(const fs::path& folder) const = 0;
  // The published files that this split needs.
  virtual std::vector<std::string> downloads() const = 0;

  std::vector<fs::path> find_files() const final;
  std::string part() const final { return split_; }
  std::vector<fs::path> files_under(const fs::path& folder) const;
  std::vector<fs::path> files_in_root() const;
  std::vector<fs::path> download_into(const fs::path& folder) const;

  Publication publication_;
  Located<fs::path> root_;
  std::string split_;
};

}  // namespace retort
