#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace retort {

// XXH3, which detects damage and change but is no defence against forgery.
uint64_t hash_bytes(std::string_view bytes, uint64_t seed = 0);

// Such as "xxh3-00c0ffee00c0ffee".
std::string hash_text(uint64_t hash);

}  // namespace retort
