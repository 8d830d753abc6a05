#pragma once

#include "weights/named_tensors.h"

namespace retort {

// The mean of several sets of weights, which are added one at a time and need not be kept.
class Averager {
 public:
  // Names, shapes and types must match those added before. After a Mistake nothing has changed.
  void add(const NamedTensors& tensors);

  // On the CPU, in the types that were added. Integers, such as step counts, are rounded to the nearest.
  NamedTensors result() const;

 private:
  struct Mean {
    at::ScalarType type;
    at::Tensor value;  // In double precision.
    at::Tensor
        origin;  // Integers are averaged as distances from the first, since a double holds only 53 bits.
  };

  void check_matches(const NamedTensors& tensors) const;

  std::map<std::string, Mean> means_;
  int64_t count_ = 0;
};

}  // namespace retort
