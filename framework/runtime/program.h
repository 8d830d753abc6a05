#pragma once

#include "nn/module.h"
#include "runtime/execution.h"
#include "runtime/gpu_convolutions.h"

namespace retort {

// A graph made ready to run. It holds copies of the weights of fixed nodes, so make a new one when those
// have changed.
class Program {
 public:
  Program(Graph graph, const Execution& execution);

  // The graph's outputs. Each node draws from the generator of its own name.
  Tensors run(const NamedTensors& batch, const Generators& generators = {}, bool is_filler = false) const;

  const Graph& graph() const { return graph_; }

 private:
  Graph rewrite(Graph graph);

  Execution execution_;
  GpuConvolutions gpu_convolutions_;
  Graph graph_;
  // For each node, the values that nothing after it needs.
  std::vector<std::vector<ValueId>> finished_after_;
  // The nodes that a GPU runs on a second stream. Empty if there is no use for one.
  std::vector<bool> is_aside_;
};

}  // namespace retort
