#include "train/running_statistics.h"

namespace retort {

RunningStatistics::RunningStatistics(const Graph& graph) {
  for (const Node& node : graph.nodes) {
    for (const auto& [name, buffer] : node.training ? node.layer->own_buffers() : NamedTensors{}) {
      Copies& copies = by_type_[buffer.scalar_type()];
      copies.buffers.push_back(buffer);
      copies.remembered.push_back(buffer.clone());
      if ((node.layer->is_norm() || name.ends_with(".running_var")) && buffer.is_floating_point()) {
        flat_floats_.push_back(buffer.view(-1));
      }
    }
  }
}

void RunningStatistics::remember() {
  for (const auto& [type, copies] : by_type_) {
    at::_foreach_copy_(copies.remembered, copies.buffers);
  }
}

void RunningStatistics::roll_back() {
  for (const auto& [type, copies] : by_type_) {
    at::_foreach_copy_(copies.buffers, copies.remembered);
  }
}

at::Tensor RunningStatistics::zero_if_finite(const c10::TensorOptions& options) const {
  return flat_floats_.empty() ? at::zeros({1}, options)
                              : at::cat(flat_floats_).mul_(0).sum(0, true, options.dtype().toScalarType());
}

}  // namespace retort
