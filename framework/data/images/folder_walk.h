#pragma once

#include <string>
#include <vector>

#include "core/files.h"
#include "data/images/path_list.h"

namespace retort {

// Whether the extension, in any letter case, is one of JPEG's, PNG's or WebP's.
bool has_image_extension(std::string_view name);

// Finds the image files under a root. It passes over hidden names and what file managers leave behind, and
// follows links unless they go round in a circle.
class FolderWalk {
 public:
  // The sorted names in one folder.
  struct Entries {
    std::vector<std::string> images;
    std::vector<std::string> folders;
  };

  // A root that is missing, or is no folder, is a Mistake.
  explicit FolderWalk(fs::path root);

  // `folder` is relative to the root, which is "".
  Entries entries_of(const std::string& folder);
  // Adds the images at any depth, relative to the root, in torchvision's order: by folder and then by name.
  void collect(const std::string& folder, PathList& paths);

  // Warns of the images that were passed over for their format. Having found no others is a Mistake.
  void finish(int64_t images_found) const;

 private:
  fs::path root_;
  int64_t unsupported_ = 0;
  std::string first_unsupported_;
};

// The image files at any depth, by folder and then by name. Finding none is a Mistake.
std::vector<fs::path> list_image_files(const fs::path& folder);

}  // namespace retort
