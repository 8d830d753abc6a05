#pragma once

#include "config/keys.h"

namespace retort {

// `teacher_store`: where frozen models' outputs are kept for reuse.
struct StoreConfig {
  bool is_off = false;
  // Empty for a store in memory.
  Located<fs::path> path;
  std::optional<double> max_gb;
  std::optional<Located<int64_t>> views;
  std::optional<Located<int64_t>> top_k;

  bool is_on_disk() const { return !path.value.empty(); }
  // False for the one that a sweep gives its variants.
  bool has_own_path() const { return !path.where.file.empty(); }
  int64_t max_bytes() const;
  // The keys that change what is learnt, such as "views 4, top_k 5".
  std::string recipe() const;
};

template <>
struct Codec<StoreConfig> {
  static void read(const ConfigNode& node, StoreConfig& store, Mistakes& mistakes);
  static void describe(StoreConfig store, KeyInfo& info);
};

}  // namespace retort
