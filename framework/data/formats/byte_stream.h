#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <string_view>

#include "core/files.h"

struct gzFile_s;

namespace retort {

// Reads a file from start to end, unpacking it if it is gzipped. Every error is a Mistake that names it.
class ByteStream {
 public:
  explicit ByteStream(fs::path path);

  // The next bytes as a uint8 tensor. A count that the file cannot hold is refused before memory is taken.
  at::Tensor read(uint64_t count);

  // Reads to the end, which verifies gzip's checksum, and returns how many bytes were left.
  uint64_t finish();

  [[noreturn]] void reject(std::string_view cause) const;

 private:
  size_t read_some(void* buffer, size_t count);

  fs::path path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  uint64_t most_bytes_ = 0;
};

}  // namespace retort
