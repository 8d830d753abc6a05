#include "passes/pruning.h"

#include "nn/module.h"

namespace retort {
namespace {

std::vector<bool> trace_back(const Graph& graph, const std::vector<ValueId>& values, bool as_a_gradient) {
  std::vector<bool> reached(graph.nodes.size());
  for (const ValueId value : values) {
    reached[value] = true;
  }
  for (ValueId id = graph.nodes.size(); id-- > 0;) {
    const Node& node = graph.nodes[id];
    for (size_t place = 0; reached[id] && place < node.inputs.size(); ++place) {
      if (!as_a_gradient || node.layer->passes_gradient_to(place)) {
        reached[node.inputs[place]] = true;
      }
    }
  }
  return reached;
}

}  // namespace

std::vector<bool> feeds(const Graph& graph, const std::vector<ValueId>& values) {
  return trace_back(graph, values, /*as_a_gradient=*/false);
}

std::vector<bool> gets_gradient_from(const Graph& graph, const std::vector<ValueId>& values) {
  return trace_back(graph, values, /*as_a_gradient=*/true);
}

Graph prune(const Graph& graph) {
  const std::vector<bool> needed = feeds(graph, graph.outputs);
  std::vector<ValueId> new_ids(graph.nodes.size());
  const auto renumber = [&](std::vector<ValueId> ids) {
    std::ranges::transform(ids, ids.begin(), [&](ValueId id) { return new_ids[id]; });
    return ids;
  };
  Graph pruned;
  for (ValueId id = 0; id < graph.nodes.size(); ++id) {
    if (needed[id]) {
      new_ids[id] = pruned.nodes.size();
      pruned.nodes.emplace_back(graph.nodes[id]).inputs = renumber(graph.nodes[id].inputs);
    }
  }
  pruned.outputs = renumber(graph.outputs);
  return pruned;
}

TensorSet tensors_used(const Graph& graph) {
  TensorSet used;
  for (const Node& node : graph.nodes) {
    if (node.layer) {
      used.insert(node.layer->own_parameters());
      used.insert(node.layer->own_buffers());
    }
  }
  return used;
}

}  // namespace retort
