#include "metrics/classification.h"

#include <ATen/ATen.h>

namespace retort {

ClassificationTally::ClassificationTally(c10::Device device)
    : totals_(at::zeros({4}, at::device(device).dtype(at::kDouble))) {}

void ClassificationTally::add(const at::Tensor& scores, const at::Tensor& labels) {
  const at::Tensor truth = labels.to(at::kLong).unsqueeze(1);
  const at::Tensor counted = truth.ge(0);
  const at::Tensor rows = scores.to(at::kFloat);
  // A NaN would otherwise win its row, and be right whenever the label is that class.
  const at::Tensor is_sound = rows.isnan().any(1, /*keepdim=*/true).logical_not();
  const auto hits = [&](const at::Tensor& guesses) {
    return (guesses.eq(truth) & is_sound).sum(at::kDouble);
  };
  const at::Tensor losses = -rows.log_softmax(1).gather(1, truth.clamp_min(0));
  totals_ += at::stack({counted.sum(at::kDouble), hits(rows.argmax(1, /*keepdim=*/true)),
                        hits(std::get<1>(rows.topk(std::min<int64_t>(5, rows.size(1)), 1))),
                        losses.masked_fill(counted.logical_not(), 0).sum(at::kDouble)});
}

NamedList<double> ClassificationTally::values() const {
  const at::Tensor on_host = totals_.cpu();
  const auto* totals = on_host.const_data_ptr<double>();
  const double rows = totals[0];
  return {{"top1", 100 * totals[1] / rows, {}},
          {"top5", 100 * totals[2] / rows, {}},
          {"loss", totals[3] / rows, {}}};
}

}  // namespace retort
