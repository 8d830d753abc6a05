#pragma once

#include <ATen/core/Tensor.h>

#include <string>
#include <vector>

#include "weights/named_tensors.h"

namespace retort {

struct OptimizedTensor {
  std::string name;
  at::Tensor value;
  bool decays = true;
  at::Tensor gradient;     // Held only during a step.
  NamedTensors state;      // Under PyTorch's names, such as "exp_avg".
  bool had_state = false;  // Before this step.
  // The part of the gradient that comes from the rule's `separate_losses`, if both they and others reach it.
  at::Tensor gradient_part = {};
};

// The tensors that one kernel call updates, as the lists that ATen takes. State is created on first use.
class UpdateBatch {
 public:
  static constexpr const char* kStep = "step";

  explicit UpdateBatch(std::vector<OptimizedTensor*> tensors) : tensors_(std::move(tensors)) {}

  bool empty() const { return tensors_.empty(); }
  // Those that already have this state, or those that lack it.
  UpdateBatch having(const std::string& state_name, bool has) const;
  UpdateBatch having_gradient_part(bool has) const;

  std::vector<at::Tensor> values() const;
  std::vector<at::Tensor> gradients() const;
  std::vector<at::Tensor> gradient_parts() const;
  // A state tensor for each value, laid out as that is. It starts at zero.
  std::vector<at::Tensor> state(const std::string& name) const;
  // Counts this update unless it is skipped, and returns each tensor's count.
  std::vector<at::Tensor> count_step(const at::Tensor& skips) const;

 private:
  std::vector<OptimizedTensor*> tensors_;
};

}  // namespace retort
