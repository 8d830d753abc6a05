#pragma once

#include "config/keys.h"
#include "weights/named_tensors.h"

namespace retort {

struct LoadedWeights {
  std::string fingerprint;
  std::vector<std::string> unloaded;

  void declare(Keys& keys);
};

// What a run read from outside its config, by content.
struct RunInputs {
  NamedList<std::string> datasets;
  NamedList<LoadedWeights> models;

  void declare(Keys& keys);
  ConfigNode tree() const;
};

std::string fingerprint_of(const NamedTensors& tensors);

}  // namespace retort
