#pragma once

#include "weights/checkpoint.h"

namespace retort {

// Replaces a config's `parent` with the models that it stands for: the parent's keys under the config's own,
// and `weights` that point at the parent. A run that is `resumed` does not need its parent any more.
ConfigNode inherit_from_parent(ConfigNode tree, const Checkpoint* resumed = nullptr);

}  // namespace retort
