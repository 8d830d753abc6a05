#pragma once

#include "nn/simple_layers.h"
#include "nn/weighted_layers.h"

namespace retort {

// How the features of a token divide among the heads.
struct Heads {
  enum Role : uint8_t { kQueries, kKeys, kValues };

  int64_t count = 1;
  int64_t width = 0;
  // Whether one value holds the queries, keys and values side by side.
  bool are_packed = false;

  // [N, T, C] as [N, heads, T, width], and back.
  at::Tensor split(const at::Tensor& tokens, Role role) const;
  static at::Tensor join(const at::Tensor& heads) { return heads.transpose(1, 2).flatten(2); }
};

// The keys that may be attended to, as [N, 1, 1, T]: the real ones, or all in a sequence that has none.
at::Tensor visible_keys(const at::Tensor& mask);

// Attention is these three layers in a row, so that what lies between them can be hooked.

// Of queries and keys: their scaled products, [N, heads, queries, keys].
class AttentionScores : public Layer {
 public:
  explicit AttentionScores(Heads division) : Layer("AttentionScores"), heads(division) {}

  at::Tensor compute(const Tensors& inputs, const LayerCall& call) const override;
  std::string output_axes() const override { return "N?TC"; }
  int64_t multiply_adds_per_output() const override { return heads.width; }

  const Heads heads;
};

// Of scores and, if the keys have padding, their mask.
class AttentionProbabilities : public Function {
 public:
  AttentionProbabilities();
};

// Of queries, whose padding the result takes over, probabilities and values.
class AttentionMix : public Layer {
 public:
  AttentionMix(Heads heads, int64_t keys) : Layer("AttentionMix"), heads_(heads), keys_(keys) {}

  at::Tensor compute(const Tensors& inputs, const LayerCall& call) const override;
  int64_t multiply_adds_per_output() const override { return keys_; }

 private:
  Heads heads_;
  int64_t keys_;
};

struct AttentionOptions {
  int64_t width = 0;
  int64_t heads = 1;
  // The names of the projections to queries, keys and values, or of one that makes all three.
  std::vector<std::string> projections{"query", "key", "value"};
  // What each projection's tensors are named after, if not after the projection. See `kInParent`.
  std::string tensor_prefix = {};
  bool bias = true;
  Initialization init = {};
  double dropout = 0;
};

// Multi-head attention of its first input to its second, or else to itself; padding gets none. It holds the
// projections, `scores`, `probabilities` and `dropout`. Modules that are added later, such as an output
// projection, run after them in order.
class Attention : public Sequential {
 public:
  explicit Attention(const AttentionOptions& options, std::string type = "Attention");

 private:
  Value forward(const Values& inputs) override;

  Heads heads_;
  std::vector<Module*> projections_;
  Module* scores_;
  Module* probabilities_;
  Module* dropout_;
  size_t own_children_;
};

}  // namespace retort
