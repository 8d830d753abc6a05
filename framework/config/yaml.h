#pragma once

#include <string>

#include "config/node.h"

namespace retort {

inline constexpr size_t kConfigByteLimit = size_t{1} << 20U;
inline constexpr size_t kConfigDepthLimit = 64;
// Counted after aliases are expanded.
inline constexpr size_t kConfigValueLimit = 100'000;

// Parses one YAML document, expanding aliases and merge keys. `file` names it in messages.
ConfigNode parse_yaml(const std::string& text, const std::string& file);

std::string to_yaml(const ConfigNode& root);
std::string one_line(const ConfigNode& node);

}  // namespace retort
