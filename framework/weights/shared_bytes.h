#pragma once

#include <cstring>
#include <memory>
#include <string>
#include <string_view>

#include "core/files.h"

namespace retort {

// Bytes that stay valid while any slice of them, or tensor over them, is alive.
struct SharedBytes {
  std::string_view view;
  std::shared_ptr<const void> owner;

  // A range that runs past the end is a Mistake.
  SharedBytes slice(uint64_t offset, uint64_t size) const;
  // These bytes, copied if their address is not a multiple of `width`.
  SharedBytes aligned_to(size_t width) const;
};

SharedBytes share(std::string bytes);

// A file's bytes, read when first touched. Writing to them does not change the file.
SharedBytes map_file(const fs::path& path);

// Reads fields in order. Reading past the end is a Mistake.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes, uint64_t position = 0);

  std::string_view take(uint64_t size);
  // Up to the next newline, which is dropped.
  std::string_view line();
  uint64_t position() const { return position_; }
  bool at_end() const { return position_ == bytes_.size(); }

  // A little-endian number.
  template <class T>
  T number() {
    T value{};
    const std::string_view field = take(sizeof(T));
    std::memcpy(&value, field.data(), field.size());
    return value;
  }

 private:
  std::string_view bytes_;
  uint64_t position_ = 0;
};

// `cause` with the file's name in front, unless it is there already.
Mistake unreadable(const fs::path& path, const Mistake& cause);

// Runs `parse`, whose mistakes give only a cause, and adds the file's name to them.
template <class Parse>
auto naming_file(const fs::path& path, const Parse& parse) {
  try {
    return parse();
  } catch (const Mistake& cause) {
    throw unreadable(path, cause);
  }
}

}  // namespace retort
