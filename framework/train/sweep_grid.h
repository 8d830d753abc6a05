#pragma once

#include <functional>
#include <optional>

#include "config/node.h"

namespace retort {

// One combination of a sweep's values.
struct Variant {
  // Such as "lr=0.1_temperature=4". It serves as a folder's name, and stays when the lists gain values.
  std::string name;
  // One for each of the sweep's keys, as a line of YAML.
  std::vector<std::string> values;
  // With those values, and no `sweep`.
  ConfigNode config;
};

struct Sweep {
  // As much of each path's end as tells it from the others.
  std::vector<std::string> keys;
  // The last key changes fastest.
  std::vector<Variant> variants;
};

// Reads the config anew, with these `a.b=value` overrides before the user's own.
using ConfigLoader = std::function<ConfigNode(const std::vector<std::string>&)>;

// Takes `sweep` out of the config, and returns its grid if it names any key.
std::optional<Sweep> take_sweep(ConfigNode& config, const ConfigLoader& load);

}  // namespace retort
