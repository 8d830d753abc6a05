#pragma once

#include <string>
#include <string_view>

namespace retort {

// Whether a dotted name is `prefix` or lies under it. Segments match whole: `layer1.1` does not take in
// `layer1.10`. The empty prefix takes in everything.
inline bool is_within(std::string_view name, std::string_view prefix) {
  return prefix.empty() ||
         (name.starts_with(prefix) && (name.size() == prefix.size() || name[prefix.size()] == '.'));
}

// Two dotted names joined; either may be empty.
inline std::string join_path(std::string_view head, std::string_view tail) {
  return std::string(head).append(head.empty() || tail.empty() ? "" : ".").append(tail);
}

}  // namespace retort
