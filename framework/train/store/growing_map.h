#pragma once

#include <string_view>

#include "core/descriptor.h"

namespace retort {

// A file mapped into memory, to which this process and others add.
class GrowingMap {
 public:
  GrowingMap(const std::filesystem::path& path, int flags) : file_(path, flags) {}
  ~GrowingMap();
  GrowingMap(const GrowingMap&) = delete;
  GrowingMap& operator=(const GrowingMap&) = delete;

  const Descriptor& file() const { return file_; }

  // Takes up the file's present size, which may move `bytes`.
  void refresh();
  std::string_view bytes() const { return {static_cast<const char*>(start_), size_}; }

 private:
  Descriptor file_;
  void* start_ = nullptr;
  size_t size_ = 0;
  size_t reserved_ = 0;
};

}  // namespace retort
