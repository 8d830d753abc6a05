#pragma once

#include <string>
#include <string_view>

#include "core/files.h"

namespace retort {

inline constexpr std::string_view kHubScheme = "hf://";

// The weights at hf://owner/name[@revision][/file] in the cache, downloaded with their shards if need be.
// When the hub is off, out of reach or refuses access, a cached copy is used.
fs::path fetch_hub_weights(const std::string& address);

}  // namespace retort
