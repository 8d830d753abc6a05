#pragma once

#include "core/random.h"

namespace retort {

// What the transform at this position in the list draws from, for the sample with this index.
inline RandomKey transform_key(RandomKey epoch_key, int64_t index, size_t position) {
  return epoch_key.child(index).child(static_cast<int64_t>(position));
}

}  // namespace retort
