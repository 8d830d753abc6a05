#include "train/shared_values.h"

#include "passes/pruning.h"

namespace retort {

CutGraph cut_out_shared_values(const Graph& graph, const std::vector<std::vector<ValueId>>& parts) {
  std::vector<int> readers(graph.nodes.size());
  for (const std::vector<ValueId>& outputs : parts) {
    std::ranges::transform(readers, feeds(graph, outputs), readers.begin(), std::plus());
  }
  Graph rest = graph;
  std::map<std::string, ValueId> shared;
  for (ValueId id = 0; id < graph.nodes.size(); ++id) {
    if (const Node& node = graph.nodes[id]; node.layer && readers[id] > 1) {
      rest.nodes[id] = {"shared:" + node.name, nullptr, {}, nullptr, node.info};
      shared[rest.nodes[id].name] = id;
    }
  }
  CutGraph cut{{graph.nodes, {}}, {}, {}};
  for (const std::vector<ValueId>& outputs : parts) {
    rest.outputs = outputs;
    for (const Node& node : cut.parts.emplace_back(prune(rest)).nodes) {
      if (const auto entry = shared.extract(node.name)) {
        cut.entries.push_back(entry.key());
        cut.shared.outputs.push_back(entry.mapped());
      }
    }
  }
  cut.shared = prune(cut.shared);
  return cut;
}

}  // namespace retort
