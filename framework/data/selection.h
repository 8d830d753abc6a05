#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/registry.h"
#include "core/random.h"

namespace retort {

// The numbers from 0 to count - 1 in a random order.
std::vector<int64_t> shuffled_indices(int64_t count, RandomKey key);

// A split into two parts, which depends on its own seed and not on the run's.
struct Holdout {
  Located<double> size;
  std::string use;
  int64_t seed = 0;

  void declare(Keys& keys);
};

// Which of a source's samples a dataset keeps.
struct Selection {
  std::optional<Holdout> holdout;
  std::optional<int64_t> limit;
  bool limits_evenly = false;

  void declare(Keys& keys);

  // The kept ones among `count` samples, in ascending order. Limiting evenly needs each one's class.
  std::vector<int64_t> rows(int64_t count, std::span<const int32_t> classes = {}) const;

  // How many of its rows are held out, and yet among these others of the same source.
  int64_t held_out_among(std::span<const int64_t> own, std::span<const int64_t> others) const;
};

}  // namespace retort
