#pragma once

#include "train/stage.h"

namespace retort {

// For optimizers that treat some losses apart, as DOT does: finds those losses' part of each gradient, by a
// backward pass of its own. While this exists, the optimizers hold the parts.
class GradientParts {
 public:
  GradientParts(const Objective& objective, OptimizerSet optimizers, const Execution& execution);
  ~GradientParts();
  GradientParts(const GradientParts&) = delete;
  GradientParts& operator=(const GradientParts&) = delete;

  void begin_step() const;
  // Before the backward pass of `sums` with `factors`, whose graph it leaves in place.
  void add(const at::Tensor& sums, const at::Tensor& factors) const;
  void sum_over_processes() const;

 private:
  // The tensors that want the part of the same losses, and that other losses reach too.
  struct Split {
    // For each of the objective's pairs, 1 if it is one of those losses'.
    at::Tensor is_separate;
    Tensors tensors = {};
    // Views of `joined`, which a captured step writes to as well.
    Tensors parts = {};
    at::Tensor joined = {};
  };

  OptimizerSet optimizers_;
  const ProcessGroup& group_;
  std::vector<Split> splits_;
};

}  // namespace retort
