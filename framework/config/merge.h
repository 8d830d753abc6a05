#pragma once

#include <string>

#include "config/node.h"

namespace retort {

// Lays `changes` over `base`. Maps merge, stages merge by name, other lists are replaced, a changed `type`
// replaces its component, and null deletes. A map laid over a list reaches its items by `item_name`.
ConfigNode merge(ConfigNode base, const ConfigNode& changes);

// A list item's `name`, or else its index.
std::string item_name(const ConfigNode& list, size_t index);

}  // namespace retort
