#pragma once

#include <span>
#include <vector>

#include "data/images/listing.h"

namespace retort {

// What the file system says of a file.
struct FileStamp {
  // 0 if it is missing, or no plain file.
  int64_t bytes = 0;
  // A hash of its place on the disk and of when it last changed.
  uint64_t version = 0;
};

std::vector<FileStamp> stamp_files(const Listing& listing, std::span<const int64_t> rows);

// Decodes every file, warns of those that fail, and returns the rows of the others. For many files the
// verdict is kept in the cache, until one of them changes.
std::vector<int64_t> readable_rows(const Listing& listing, std::span<const int64_t> rows);

}  // namespace retort
