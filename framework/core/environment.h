#pragma once

#include <cstdlib>
#include <initializer_list>
#include <string>

namespace retort {

// The value of the first of these environment variables that is set and not empty, or "".
inline std::string first_set(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') {
      return value;
    }
  }
  return {};
}

}  // namespace retort
