#include "passes/fixed_parts.h"

#include <map>
#include <set>

#include "passes/pruning.h"
#include "passes/readers.h"

namespace retort {
namespace {

// For each node of a fixed part, a number that only that part's nodes have.
std::vector<std::optional<ValueId>> label_parts(const Graph& graph) {
  std::vector<std::optional<ValueId>> labels(graph.nodes.size());
  for (ValueId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    const auto is_known = [&](ValueId input) { return !graph.nodes[input].layer || labels[input]; };
    if (!node.layer || !is_fixed(node) || !std::ranges::all_of(node.inputs, is_known)) {
      continue;
    }
    for (const ValueId input : node.inputs) {
      if (const std::optional<ValueId> joined = labels[input]; joined && !labels[id]) {
        labels[id] = joined;
      } else if (joined && joined != labels[id]) {
        std::ranges::replace(labels, joined, labels[id]);
      }
    }
    labels[id] = labels[id].value_or(id);
  }
  return labels;
}

}  // namespace

std::vector<FixedPart> find_fixed_parts(const Graph& graph) {
  const std::vector<std::optional<ValueId>> labels = label_parts(graph);
  std::set<ValueId> read_outside(graph.outputs.begin(), graph.outputs.end());
  for (ValueId id = 0; id < graph.nodes.size(); ++id) {
    if (!labels[id]) {
      read_outside.insert_range(graph.nodes[id].inputs);
    }
  }
  std::map<ValueId, std::vector<ValueId>> values_by_part;
  for (const ValueId value : read_outside) {
    if (const std::optional<ValueId> label = labels[value]) {
      values_by_part[*label].push_back(value);
    }
  }
  std::vector<FixedPart> parts;
  parts.reserve(values_by_part.size());
  for (const std::vector<ValueId>& values : values_by_part | std::views::values) {
    parts.push_back({prune({graph.nodes, values}), values});
  }
  return parts;
}

Graph read_from_batch(Graph graph, const std::vector<ValueId>& values) {
  for (const ValueId value : values) {
    graph.nodes[value].layer.reset();
    graph.nodes[value].inputs.clear();
  }
  return prune(graph);
}

}  // namespace retort
