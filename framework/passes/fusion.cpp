#include "passes/fusion.h"

#include "passes/pruning.h"
#include "passes/readers.h"

namespace retort {
namespace {

// The other operand, if `sum` adds one of the same shape to `id`. Of two operands the later takes the sum.
std::optional<ValueId> residual_of(const Graph& graph, ValueId id, const Node& sum) {
  if (sum.layer_as<Add>() == nullptr) {
    return std::nullopt;
  }
  const ValueId other = sum.inputs[0] == id ? sum.inputs[1] : sum.inputs[0];
  const bool fits = other < id && graph.nodes[other].info.shape == graph.nodes[id].info.shape &&
                    sum.needs_gradient == graph.nodes[id].needs_gradient;
  return fits ? std::optional(other) : std::nullopt;
}

}  // namespace

Graph fuse(Graph graph, const Fuser& fuser, Fusing fusing) {
  const auto readers = sole_readers(graph);
  for (ValueId id = 0; id < graph.nodes.size(); ++id) {
    Node fused = graph.nodes[id];
    Epilogue epilogue;
    ValueId last = id;
    if (const auto residual =
            readers[id] ? residual_of(graph, id, graph.nodes[*readers[id]]) : std::nullopt) {
      epilogue.add = true;
      fused.inputs.push_back(*residual);
      last = *readers[id];
    }
    const auto* next = readers[last] ? graph.nodes[*readers[last]].layer_as<Activate>() : nullptr;
    if (next != nullptr &&
        (next->activation == Activation::kRelu || (fusing == Fusing::kAnyActivation && !epilogue.add))) {
      epilogue.activation = next->activation;
      last = *readers[last];
    }
    fused.layer = fuser(graph.nodes[id], epilogue);
    if (fused.layer) {
      graph.nodes[last] = std::move(fused);
    }
  }
  return prune(graph);
}

}  // namespace retort
