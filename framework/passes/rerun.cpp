#include "passes/rerun.h"

namespace retort {

std::optional<Value> Rerun::of(Value value) {
  Recorder& recorder = *value.recorder;
  std::set<ValueId> missing;
  for (std::vector<ValueId> wanted{value.id}; !wanted.empty();) {
    const ValueId id = wanted.back();
    wanted.pop_back();
    if (!counterparts_.contains(id) && missing.insert(id).second) {
      const Node& node = recorder.graph().nodes[id];
      if (!node.layer) {
        return std::nullopt;
      }
      wanted.append_range(node.inputs);
    }
  }
  for (const ValueId id : missing) {
    const Node node = recorder.graph().nodes[id];
    Values inputs;
    for (const ValueId input : node.inputs) {
      inputs.push_back(counterparts_.at(input));
    }
    counterparts_[id] = recorder.add_node(node.layer, inputs, node.name + suffix_, node.owner);
  }
  return counterparts_.at(value.id);
}

}  // namespace retort
