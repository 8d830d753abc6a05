#pragma once

#include "config/keys.h"
#include "nn/architecture.h"

namespace retort {

// The keys that every image classifier has.
struct ImageClassifierSizes {
  std::optional<int64_t> in_channels;
  std::optional<int64_t> num_classes;

  void declare(Keys& keys);
  // Takes what the config leaves open from the data.
  void resolve(const DataShape& data);
};

// Fully connected layers with ReLU and dropout between them: `flatten`, `hidden.<i>.linear` and `fc`.
struct DenseHead {
  Shape hidden;
  double dropout = 0;

  void declare(Keys& keys);
  void add_to(Sequential& model, int64_t features, int64_t classes) const;
};

}  // namespace retort
