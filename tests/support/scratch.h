#pragma once

#include <string_view>

#include "core/files.h"

namespace retort::testing {

// A fresh folder that is removed with this object.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }

  // Writes a file, with any folders that it needs, and returns its path.
  fs::path write(const fs::path& name, std::string_view content) const;

 private:
  fs::path path_;
};

}  // namespace retort::testing
