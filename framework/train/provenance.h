#pragma once

#include <set>
#include <string>

#include "nn/tensor_set.h"

namespace retort {

// What will have happened to the weights by some point of a run, worked out before it starts.
struct Provenance {
  // Loaded, trained or copied, or random on purpose.
  TensorSet meaningful;
  // Trained in this run.
  TensorSet trained;
  // The models that no longer are as they started.
  std::set<std::string> changed;
  // False after a mistake, from which errors about weights would only follow.
  bool is_known = true;
};

}  // namespace retort
