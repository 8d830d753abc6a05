#pragma once

#include "nn/module.h"

namespace retort {

// CRD's running embeddings of every training sample, by two models, with the samples' classes.
class MemoryBank : public Sequential {
 public:
  // The class of a sample that has none, or has not been seen yet.
  static constexpr int64_t kNoClass = -1;

  MemoryBank(int64_t samples, int64_t width);

  void initialize(const at::Generator& generator) override;

  // The log of the mean of exp(v . row / temperature) over the first rows, for a `v` of unit length and equal
  // entries. At widths of 64 and more, other directions give nearly the same.
  double log_mean_similarity(double temperature) const;

  // For each sample: its index, its class, and its two embeddings.
  static at::Tensor notes(const at::Tensor& ids, const at::Tensor& classes, const at::Tensor& input,
                          const at::Tensor& target);
  // Moves those samples' rows towards the embeddings. Of a sample that comes twice, the last counts.
  void update(const at::Tensor& notes, double momentum) const;

  const at::Tensor inputs;
  const at::Tensor targets;
  const at::Tensor classes;
};

}  // namespace retort
