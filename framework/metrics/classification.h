#pragma once

#include <ATen/core/Tensor.h>

#include "weights/checkpoint_info.h"

namespace retort {

// Accuracy and cross-entropy over all the batches of a dataset.
class ClassificationTally {
 public:
  explicit ClassificationTally(c10::Device device);

  // `scores` has a row for each label. Rows with a negative label, such as padding's, count for nothing.
  void add(const at::Tensor& scores, const at::Tensor& labels);

  // Tallies of several processes are merged by adding these up.
  const at::Tensor& totals() const { return totals_; }

  // top1 and top5 as percentages, and loss.
  NamedList<double> values() const;

 private:
  // Rows, hits of the first guess and of the first five, and the loss.
  at::Tensor totals_;
};

}  // namespace retort
