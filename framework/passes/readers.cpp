#include "passes/readers.h"

namespace retort {

std::vector<std::optional<ValueId>> sole_readers(const Graph& graph) {
  std::vector<std::optional<ValueId>> readers(graph.nodes.size());
  std::vector<int> reads(graph.nodes.size());
  for (const ValueId output : graph.outputs) {
    ++reads[output];
  }
  for (ValueId id = 0; id < graph.nodes.size(); ++id) {
    for (const ValueId input : graph.nodes[id].inputs) {
      readers[input] = ++reads[input] == 1 ? std::optional(id) : std::nullopt;
    }
  }
  return readers;
}

}  // namespace retort
