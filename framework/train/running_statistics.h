#pragma once

#include "nn/module.h"

namespace retort {

// The buffers that a graph's forward pass moves, so that a bad batch can be taken back.
class RunningStatistics {
 public:
  explicit RunningStatistics(const Graph& graph);

  void remember();
  void roll_back();
  // One number, which is otherwise NaN. A batch can overflow a variance and still have a finite loss.
  at::Tensor zero_if_finite(const c10::TensorOptions& options) const;

 private:
  struct Copies {
    Tensors buffers;
    Tensors remembered;
  };

  // A GPU copies a list in one kernel only if that has one type.
  std::map<c10::ScalarType, Copies> by_type_;
  Tensors flat_floats_;
};

}  // namespace retort
