#pragma once

#include <ATen/core/Tensor.h>

#include "weights/checkpoint_info.h"

namespace retort {

// Accuracy and cross-entropy over all the batches of a dataset.
class ClassificationTally {
 public:
  ClassificationTally(int64_t classes, c10::Device device);

  // `scores` has a row for each label. Rows with a negative label, such as padding's, count for nothing.
  void add(const at::Tensor& scores, const at::Tensor& labels);

  // Tallies of several processes are merged by adding these up.
  const at::Tensor& totals() const { return totals_; }

  // top1, top5, loss, macro_f1 and mean_class_top1, all but the loss as percentages; and each class's top1.
  Score score() const;

 private:
  // For each class: the rows that it labels, those of them that the first guess and the first five hit, their
  // loss, and the rows for which it is the first guess.
  at::Tensor totals_;
};

// Each row's best class, or -1 if it has a NaN, which would otherwise win.
at::Tensor first_guesses(const at::Tensor& scores);

}  // namespace retort
