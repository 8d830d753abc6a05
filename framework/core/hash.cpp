#include "core/hash.h"

#include <spdlog/fmt/fmt.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace retort {

uint64_t hash_bytes(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

WideHash hash_widely(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

std::string hash_text(uint64_t hash) { return fmt::format("xxh3-{:016x}", hash); }

}  // namespace retort
