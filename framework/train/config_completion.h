#pragma once

#include "weights/checkpoint.h"

namespace retort {

// Spells out what a config leaves to other places: its `parent`'s models; the type, preprocessing and classes
// that come with `weights`; and the framing of photos that no transform brings to one size. That framing
// suits `model`, or else the model with the largest input. `resumed` stands in for sources that are gone.
ConfigNode complete_config(const ConfigNode& given, const Checkpoint* resumed = nullptr,
                           const std::string& model = {});

}  // namespace retort
