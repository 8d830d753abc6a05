#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/files.h"

namespace retort {

inline constexpr std::string_view kHubScheme = "hf://";

// The weights at hf://owner/name[@revision][/file] in the cache, downloaded with their shards if need be.
// When the hub is off, out of reach or refuses access, a cached copy is used.
fs::path fetch_hub_weights(const std::string& address);

// Another file in the same folder of that repository, if it has one.
std::optional<fs::path> fetch_hub_file_beside(const std::string& address, const std::string& name);

}  // namespace retort
