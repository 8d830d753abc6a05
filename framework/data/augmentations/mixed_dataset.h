#pragma once

#include "data/dataset.h"

namespace retort {

// Whether mixup or cutmix is among its transforms.
bool mixes(const Dataset& dataset);

// A loaded dataset as training sees it: with its batches mixed, if its transforms say so. Each batch is cut
// into `parts`, which are mixed by themselves, as so many processes would. Labels that cannot be mixed are a
// Mistake.
std::shared_ptr<Dataset> with_mixing(std::shared_ptr<Dataset> dataset, int64_t parts = 1);

}  // namespace retort
