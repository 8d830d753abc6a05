#include "metrics/classification.h"

#include <ATen/ATen.h>

namespace retort {
namespace {

enum Column : uint8_t { kLabelled, kTop1, kTop5, kLoss, kGuessed, kColumns };

}  // namespace

at::Tensor first_guesses(const at::Tensor& scores) {
  return scores.argmax(1).masked_fill(scores.isnan().any(1), -1);
}

ClassificationTally::ClassificationTally(int64_t classes, c10::Device device)
    : totals_(at::zeros({classes, kColumns}, at::device(device).dtype(at::kDouble))) {}

void ClassificationTally::add(const at::Tensor& scores, const at::Tensor& labels) {
  const at::Tensor counted = labels.ge(0);
  const at::Tensor truth = labels.to(at::kLong).clamp_min(0).unsqueeze(1);
  const at::Tensor rows = scores.to(at::kFloat);
  const at::Tensor guesses = first_guesses(rows);
  const at::Tensor guessed = counted & guesses.ge(0);
  const at::Tensor best_five = std::get<1>(rows.topk(std::min<int64_t>(5, rows.size(1)), 1));
  const at::Tensor losses = -rows.log_softmax(1).gather(1, truth).squeeze(1).to(at::kDouble);
  // Unlike index_add_, this gives the same bits every time on a GPU.
  const auto accumulate = [&](Column column, const at::Tensor& classes, const at::Tensor& values) {
    totals_.select(1, column).index_put_({classes.flatten()}, values.to(at::kDouble), /*accumulate=*/true);
  };
  accumulate(kLabelled, truth, counted);
  accumulate(kTop1, truth, guessed & guesses.eq(labels));
  accumulate(kTop5, truth, guessed & best_five.eq(truth).any(1));
  accumulate(kLoss, truth, losses.masked_fill(counted.logical_not(), 0));
  accumulate(kGuessed, guesses.clamp_min(0), guessed);
}

Score ClassificationTally::score() const {
  const std::vector<at::Tensor> columns = totals_.cpu().unbind(1);
  const auto per_row = [&](Column column, double scale) {
    return scale * columns[column].sum().item<double>() / columns[kLabelled].sum().item<double>();
  };
  // A class that never comes up gives 0 / 0, and is left out of the means.
  const at::Tensor by_class = (100 * columns[kTop1] / columns[kLabelled]).contiguous();
  const at::Tensor f1 = 200 * columns[kTop1] / (columns[kLabelled] + columns[kGuessed]);
  return {
      .model = {},
      .values = {{"top1", per_row(kTop1, 100), {}},
                 {"top5", per_row(kTop5, 100), {}},
                 {"loss", per_row(kLoss, 1), {}},
                 {"macro_f1", f1.nanmean().item<double>(), {}},
                 {"mean_class_top1", by_class.nanmean().item<double>(), {}}},
      .by_class = {by_class.const_data_ptr<double>(), by_class.const_data_ptr<double>() + by_class.numel()}};
}

}  // namespace retort
