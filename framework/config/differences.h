#pragma once

#include <string>
#include <vector>

#include "config/node.h"

namespace retort {

struct Difference {
  std::string path;
  std::string before;
  std::string after;
  // In the second tree; its parent's place if the value is gone.
  Location where;
  // False if the value was added or removed.
  bool is_replaced = true;
};

// Where two trees differ in meaning. Key order and spelling, as in 1e-3 and 0.001, do not count.
std::vector<Difference> differences(const ConfigNode& before, const ConfigNode& after);

}  // namespace retort
