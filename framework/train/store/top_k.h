#pragma once

#include <ATen/core/Tensor.h>

namespace retort {

// Class scores [N, C] as [N, 2k + 1] in fp32: the k largest, their classes, and one score for all the others,
// which spreads the probability that they had evenly.
at::Tensor keep_top_k(const at::Tensor& scores, int64_t k);
at::Tensor expand_top_k(const at::Tensor& kept, int64_t classes);

}  // namespace retort
