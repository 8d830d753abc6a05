#include "train/store_config.h"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include "core/text.h"

namespace retort {
namespace {

constexpr double kDefaultGbInMemory = 1;
constexpr double kDefaultGbOnDisk = 16;
constexpr double kMostGb = 1e5;
constexpr double kBytesInGb = 1e9;

void declare_store(Keys& keys, StoreConfig& store) {
  keys.optional("path", store.path, "a folder that keeps them for other runs, in place of memory");
  keys.optional("max_gb", store.max_gb, "the size at which it stops growing; 1 in memory and 16 on disk")
      .above(0)
      .at_most(kMostGb);
  keys.optional("views", store.views, "draws from a fixed pool of this many augmentations of each sample")
      .at_least(1);
  keys.optional("top_k", store.top_k, "keeps this many of a teacher's class scores, and levels the others")
      .at_least(1);
}

}  // namespace

int64_t StoreConfig::max_bytes() const {
  return std::llround(max_gb.value_or(is_on_disk() ? kDefaultGbOnDisk : kDefaultGbInMemory) * kBytesInGb);
}

std::string StoreConfig::recipe() const {
  std::vector<std::string> keys;
  if (views) {
    keys.push_back(fmt::format("views {}", views->value));
  }
  if (top_k) {
    keys.push_back(fmt::format("top_k {}", top_k->value));
  }
  return fmt::format("{}", fmt::join(keys, ", "));
}

void Codec<StoreConfig>::read(const ConfigNode& node, StoreConfig& store, Mistakes& mistakes) {
  if (node.is_map()) {
    read_keys(node, mistakes, [&](Keys& keys) { declare_store(keys, store); });
    return;
  }
  const std::optional<bool> is_on = lower_case(node.text) == "auto" ? true : parse_switch(node.text);
  if (!is_on) {
    throw Mistake(fmt::format("expected auto, off or a map, not {}", node.summary()),
                  "a store on disk is {path: FOLDER}");
  }
  store.is_off = !*is_on;
}

void Codec<StoreConfig>::describe(StoreConfig store, KeyInfo& info) {
  info.type = "auto | off | map";
  info.fallback = "auto";
  info.nested = describe_keys([&](Keys& keys) { declare_store(keys, store); });
}

}  // namespace retort
