#include "passes/branches.h"

#include <algorithm>

#include "passes/readers.h"

namespace retort {

std::vector<bool> independent_fixed_nodes(const Graph& graph) {
  std::vector<bool> is_independent(graph.nodes.size());
  std::ranges::transform(graph.nodes, is_independent.begin(),
                         [](const Node& node) { return node.layer && is_fixed(node); });
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (ValueId id = 0; id < graph.nodes.size(); ++id) {
      for (const ValueId input : graph.nodes[id].inputs) {
        if (graph.nodes[input].layer && is_independent[input] != is_independent[id]) {
          is_independent[input] = is_independent[id] = false;
          has_changed = true;
        }
      }
    }
  }
  return is_independent;
}

}  // namespace retort
