#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace retort {

// A value within one model: `module[#call][@input]`.
struct HookName {
  std::string module;
  std::optional<int64_t> call;
  bool wants_input = false;

  // Which of a module's calls is meant. Leaving that open among several is a Mistake.
  size_t call_among(size_t calls, const std::string& full_name) const;
};

HookName parse_hook_name(const std::string& text);

}  // namespace retort
