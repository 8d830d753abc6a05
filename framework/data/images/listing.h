#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/files.h"
#include "data/images/path_list.h"

namespace retort {

// All the images that a folder or a table names.
struct Listing {
  // The folder or the table.
  fs::path source;
  fs::path root;
  PathList paths;
  // For each image, or empty: its class, and its line in the table.
  std::vector<int32_t> labels;
  std::vector<int32_t> lines;

  std::vector<std::string> class_names;
  std::optional<int64_t> num_classes;

  fs::path path_of(int64_t row) const { return root / paths[row]; }
  // The image's path in quotes, and its line if it has one.
  std::string describe(int64_t row) const;

  // Gives the images of these rows the places that their classes have in `names`.
  void number_classes_as(const std::vector<std::string>& names, std::span<const int64_t> rows);
};

}  // namespace retort
