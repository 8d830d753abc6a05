#pragma once

#include "config/keys.h"

namespace retort {

struct RepeatConfig {
  static constexpr std::string_view kShorthand = "times";

  std::optional<int64_t> times;
  std::vector<ConfigNode> datasets;
  std::vector<ConfigNode> unlabelled;
  bool keep_optimizer = false;

  void declare(Keys& keys);
  size_t rounds() const { return times.value_or(std::max(datasets.size(), unlabelled.size())); }
};

// Puts a stage for each round, called name-1, name-2 and so on, in place of one that has `repeat`. So nothing
// else needs to know of rounds.
ConfigNode expand_rounds(ConfigNode tree);

// Refuses a schedule over `rounds` in a stage that has none, where it would stay at its first value.
void check_schedules_by_round(const ConfigNode& expanded);

}  // namespace retort
