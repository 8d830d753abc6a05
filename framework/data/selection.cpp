#include "data/selection.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>

#include "config/keys.h"

namespace retort {
namespace {

std::vector<int64_t> first_indices(int64_t count) {
  std::vector<int64_t> indices(count);
  std::ranges::iota(indices, 0);
  return indices;
}

std::vector<int64_t> part_of(const Holdout& holdout, int64_t count) {
  const double size = holdout.size.value;
  const double held = size < 1 ? std::round(size * static_cast<double>(count)) : size;
  if (held < 1 || held >= static_cast<double>(count)) {
    throw Mistake(holdout.size.where,
                  fmt::format("holding out {} of {} samples leaves one part empty", held, count));
  }
  std::vector<int64_t> rows = shuffled_indices(count, RandomKey(holdout.seed).child("holdout"));
  const auto boundary = rows.begin() + static_cast<int64_t>(held);
  if (holdout.use == "rest") {
    rows.erase(rows.begin(), boundary);
  } else {
    rows.erase(boundary, rows.end());
  }
  std::ranges::sort(rows);
  return rows;
}

// The first of every class, then the second of every class, and so on.
std::vector<int64_t> in_turns(std::span<const int64_t> rows, std::span<const int32_t> classes,
                              int64_t limit) {
  std::map<int32_t, int64_t> taken;
  std::vector<std::pair<int64_t, int64_t>> turns;
  for (const int64_t row : rows) {
    turns.emplace_back(taken[classes[row]]++, row);
  }
  std::ranges::nth_element(turns, turns.begin() + limit);
  auto kept = turns | std::views::take(limit) | std::views::values | std::ranges::to<std::vector>();
  std::ranges::sort(kept);
  return kept;
}

}  // namespace

// std::shuffle would give another order with another standard library.
std::vector<int64_t> shuffled_indices(int64_t count, RandomKey key) {
  std::vector<int64_t> indices = first_indices(count);
  RandomStream stream(key);
  for (int64_t last = count - 1; last > 0; --last) {
    std::swap(indices[last], indices[stream.below(last + 1)]);
  }
  return indices;
}

void Holdout::declare(Keys& keys) {
  keys.required("size", size, "how many samples to hold out: a count, or a fraction below 1").above(0);
  keys.required("use", use, "which part this dataset is").one_of({"rest", "held_out"});
  keys.optional("seed", seed, "chooses the held-out samples; the run's seed does not");
  keys.check(size.value < 1 || size.value == std::floor(size.value), "size",
             "must be a whole number, or a fraction below 1");
}

void Selection::declare(Keys& keys) {
  keys.optional("holdout", holdout, "a seeded split into training and validation samples");
  keys.optional("limit", limit,
                limits_evenly ? "keep N samples, taken evenly from the classes, after the holdout"
                              : "keep the first N samples, after the holdout")
      .at_least(1);
}

std::vector<int64_t> Selection::rows(int64_t count, std::span<const int32_t> classes) const {
  std::vector<int64_t> kept = holdout ? part_of(*holdout, count) : first_indices(count);
  if (limits_evenly && !classes.empty() && limit && *limit < std::ssize(kept)) {
    return in_turns(kept, classes, *limit);
  }
  kept.resize(std::min<int64_t>(std::ssize(kept), limit.value_or(count)));
  return kept;
}

int64_t Selection::held_out_among(std::span<const int64_t> own, std::span<const int64_t> others) const {
  if (!holdout || holdout->use != "held_out") {
    return 0;
  }
  return std::ranges::count_if(own, [&](int64_t row) { return std::ranges::binary_search(others, row); });
}

}  // namespace retort
