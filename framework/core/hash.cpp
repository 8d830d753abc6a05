#include "core/hash.h"

#include <spdlog/fmt/fmt.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace retort {

uint64_t hash_bytes(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::string hash_text(uint64_t hash) { return fmt::format("xxh3-{:016x}", hash); }

}  // namespace retort
