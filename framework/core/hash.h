#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace retort {

// XXH3, which detects damage and change but is no defence against forgery.
uint64_t hash_bytes(std::string_view bytes, uint64_t seed = 0);

// For telling billions of things apart.
using WideHash = std::array<uint64_t, 2>;
WideHash hash_widely(std::string_view bytes);

// Such as "xxh3-00c0ffee00c0ffee".
std::string hash_text(uint64_t hash);

}  // namespace retort
