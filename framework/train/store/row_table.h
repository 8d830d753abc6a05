#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/files.h"
#include "core/hash.h"
#include "train/store/growing_map.h"

namespace retort {

struct TableFiles {
  fs::path keys;
  fs::path rows;
  // Held while adding.
  fs::path lock;
  bool is_writable = true;
  // What counts against the limit, given this table's own size. A Failure from it closes the table.
  std::function<int64_t(int64_t)> bytes_in_use = std::identity();
};

// Rows of one width under 128-bit keys, in two files that any number of processes read and add to. Each row
// has a checksum over its key and the table's identity, so a torn, damaged or foreign one is only a miss.
class RowTable {
 public:
  RowTable(TableFiles files, uint64_t identity, int64_t width, int64_t max_bytes);

  // What a row of this width takes in the files.
  static int64_t bytes_for(int64_t width);

  uint64_t identity() const { return identity_; }
  int64_t bytes() const { return count_ * bytes_for(width_); }

  // Takes up what other processes have added.
  void refresh();
  // Empty for a miss, and valid until the next `refresh` or `add`.
  std::string_view find(const WideHash& key) const;
  // `rows` are side by side. A table that is full or cannot be written adds no more, and keeps the reason.
  void add(std::span<const WideHash> keys, std::string_view rows);
  const std::string& why_closed() const { return why_closed_; }

 private:
  void append(std::span<const WideHash> keys, std::string_view rows);
  WideHash key_of(int64_t row) const;
  size_t slot_of(const WideHash& key) const;
  uint64_t checksum(const WideHash& key, std::string_view row) const;

  TableFiles files_;
  uint64_t identity_;
  int64_t width_;
  int64_t max_bytes_;
  GrowingMap keys_;
  GrowingMap rows_;
  Descriptor lock_;
  std::string why_closed_;
  int64_t count_ = 0;
  // Open addressing, at most half full. Holding only row numbers, it is a tenth of a map of keys.
  std::vector<uint32_t> slots_;
};

}  // namespace retort
