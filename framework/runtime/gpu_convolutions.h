#pragma once

#include "passes/fusion.h"

namespace retort {

// Makes the layers that take the place of a graph's convolutions on a GPU.
class GpuConvolutions {
 public:
  explicit GpuConvolutions(c10::ScalarType dtype) : dtype_(dtype) {}

  // A fixed convolution is cast once, and becomes one cuDNN call with its epilogue. One that takes gradients
  // computes those of its weights on another stream, while the backward pass goes on.
  std::shared_ptr<const Layer> offer(const Node& head, Epilogue epilogue);

  // Casts the weights that may have changed, all in one kernel. It comes before each run of the layers.
  void cast_weights() const;

 private:
  at::Tensor cast_before_each_run(const at::Tensor& weight);

  c10::ScalarType dtype_;
  Tensors weights_;
  Tensors casts_;
  // A layer that runs twice keeps to one stream.
  std::map<const Layer*, size_t> numbers_;
};

}  // namespace retort
