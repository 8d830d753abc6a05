#pragma once

#include "tests/support/test_models.h"

namespace retort::testing {

// By the layer's type.
using Counts = std::map<std::string, int>;

inline Counts count_layers(const Graph& graph) {
  Counts counts;
  for (const Node& node : graph.nodes) {
    if (node.layer) {
      ++counts[node.layer->type()];
    }
  }
  return counts;
}

inline double relative_error(const at::Tensor& actual, const at::Tensor& expected) {
  return ((actual - expected).norm() / expected.norm()).item<double>();
}

// Moves the samples to other places, among other samples.
inline void expect_samples_apart(const Program& program, const at::Tensor& inputs) {
  const at::Tensor before = program.run({{"inputs", inputs}})[0];
  for (const int64_t shift : {1, 5, 18}) {
    const at::Tensor moved = inputs.roll(shift, 0);
    moved[0].mul_(50);
    const at::Tensor after = program.run({{"inputs", moved}})[0];
    EXPECT_TRUE(after.slice(0, 1).equal(before.roll(shift, 0).slice(0, 1))) << "moved by " << shift;
  }
}

}  // namespace retort::testing
