#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace retort {

// Many paths in one block of memory.
class PathList {
 public:
  void add(std::string_view path) {
    text_ += path;
    bounds_.push_back(text_.size());
  }

  int64_t size() const { return std::ssize(bounds_) - 1; }

  std::string_view operator[](int64_t index) const {
    return std::string_view(text_).substr(bounds_[index], bounds_[index + 1] - bounds_[index]);
  }

 private:
  std::string text_;
  std::vector<size_t> bounds_ = {0};
};

}  // namespace retort
