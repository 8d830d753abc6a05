#pragma once

#include "data/dataset.h"

namespace retort {

// One value of each, or one for each channel. Both are empty if pixels stay in [0, 1].
struct Normalization {
  std::vector<double> mean;
  std::vector<double> deviation;

  bool operator==(const Normalization&) const = default;
};

// What all of the dataset's `normalize` transforms do together.
Normalization normalization_of(const Dataset& dataset);

}  // namespace retort
