#include "optim/update_batch.h"

#include <ATen/ATen.h>

#include <algorithm>

#include "optim/layout.h"

namespace retort {
namespace {

template <class Pick>
std::vector<at::Tensor> gather(const std::vector<OptimizedTensor*>& tensors, Pick pick) {
  std::vector<at::Tensor> picked(tensors.size());
  std::ranges::transform(tensors, picked.begin(), pick);
  return picked;
}

}  // namespace

UpdateBatch UpdateBatch::having(const std::string& state_name, bool has) const {
  std::vector<OptimizedTensor*> kept = tensors_;
  std::erase_if(kept,
                [&](const OptimizedTensor* tensor) { return tensor->state.contains(state_name) != has; });
  return UpdateBatch(std::move(kept));
}

UpdateBatch UpdateBatch::having_gradient_part(bool has) const {
  std::vector<OptimizedTensor*> kept = tensors_;
  std::erase_if(kept, [&](const OptimizedTensor* tensor) { return tensor->gradient_part.defined() != has; });
  return UpdateBatch(std::move(kept));
}

std::vector<at::Tensor> UpdateBatch::gradient_parts() const {
  return gather(tensors_, &OptimizedTensor::gradient_part);
}

std::vector<at::Tensor> UpdateBatch::values() const { return gather(tensors_, &OptimizedTensor::value); }

std::vector<at::Tensor> UpdateBatch::gradients() const {
  return gather(tensors_, &OptimizedTensor::gradient);
}

std::vector<at::Tensor> UpdateBatch::state(const std::string& name) const {
  return gather(tensors_, [&](OptimizedTensor* tensor) {
    at::Tensor& state = tensor->state[name];
    if (!state.defined()) {
      state = at::zeros_like(tensor->value);
    } else if (!is_laid_out_like(state, tensor->value)) {
      state = copy_laid_out_like(state, tensor->value);
    }
    return state;
  });
}

std::vector<at::Tensor> UpdateBatch::count_step(const at::Tensor& skips) const {
  std::vector<at::Tensor> counts = gather(tensors_, [](OptimizedTensor* tensor) {
    at::Tensor& count = tensor->state[kStep];
    if (!count.defined() || count.device() != tensor->value.device()) {
      count = (count.defined() ? count : at::zeros({}, at::kFloat)).to(tensor->value.device());
    }
    return count;
  });
  if (counts.front().is_cpu()) {
    // Dispatching an addition for each count would take as long as updating a small model.
    const float increment = 1 - skips.item<float>();
    for (const at::Tensor& count : counts) {
      *count.data_ptr<float>() += increment;
    }
  } else {
    at::_foreach_add_(counts, std::vector(counts.size(), 1 - skips));
  }
  return counts;
}

}  // namespace retort
