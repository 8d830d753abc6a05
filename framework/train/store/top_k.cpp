#include "train/store/top_k.h"

#include <ATen/ATen.h>

namespace retort {

at::Tensor keep_top_k(const at::Tensor& scores, int64_t k) {
  const at::Tensor all = scores.to(at::kFloat);
  const auto [largest, classes] = all.topk(k, 1);
  const at::Tensor others = all.scatter(1, classes, -std::numeric_limits<double>::infinity());
  const at::Tensor level =
      others.logsumexp(1, /*keepdim=*/true) - std::log(static_cast<double>(all.size(1) - k));
  return at::cat({largest, classes.to(at::kFloat), level}, 1);
}

at::Tensor expand_top_k(const at::Tensor& kept, int64_t classes) {
  const int64_t k = kept.size(1) / 2;
  return kept.narrow(1, 2 * k, 1)
      .expand({-1, classes})
      .scatter(1, kept.narrow(1, k, k).to(at::kLong), kept.narrow(1, 0, k));
}

}  // namespace retort
