#pragma once

#include <map>
#include <string>
#include <vector>

#include "weights/shared_bytes.h"

namespace retort {

// Reads stored and deflated zip files, zip64 too, and verifies checksums. LibTorch's own reader opens only
// archives that PyTorch wrote. Any damage is a Mistake that names the file.
class ZipArchive {
 public:
  explicit ZipArchive(const fs::path& path);

  // Sorted.
  std::vector<std::string> names() const;
  bool contains(const std::string& name) const { return entries_.contains(name); }
  // What the entry claims to unpack to.
  uint64_t size_of(const std::string& name) const;

  // An entry's bytes, without a copy if it is not compressed.
  SharedBytes view(const std::string& name) const;

 private:
  struct Entry {
    uint16_t method = 0;
    uint32_t checksum = 0;
    uint64_t packed_size = 0;
    uint64_t size = 0;
    uint64_t header_offset = 0;
  };

  void read_directory_entry(ByteReader& directory);
  const Entry& entry_named(const std::string& name) const;

  fs::path path_;
  SharedBytes file_;
  std::map<std::string, Entry> entries_;
};

}  // namespace retort
