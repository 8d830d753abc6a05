#pragma once

#include "data/dataset.h"

namespace retort {

// The samples of `first`, each with the inputs of one of `second`'s under `entry`. It is as large as the
// larger of the two, and the smaller goes round as often as that takes, with new augmentations each time.
std::shared_ptr<Dataset> paired(std::shared_ptr<Dataset> first, std::shared_ptr<Dataset> second,
                                std::string entry);

}  // namespace retort
