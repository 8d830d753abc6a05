#pragma once

#include "data/dataset.h"

namespace retort {

// How often the same view of a sample will come up again.
struct Forecast {
  // Over all the samples.
  double distinct_views = 0;
  double draws = 0;

  // For a store that keeps the first `capacity` views that it meets.
  double hit_rate(double capacity) const {
    return (1 - distinct_views / draws) * std::min(1.0, capacity / distinct_views);
  }
};

// Augments a few samples many times, and counts the repeats. `pool` is `views`, if that is given.
Forecast forecast_repeats(const Dataset& dataset, double epochs, std::optional<int64_t> pool);

}  // namespace retort
