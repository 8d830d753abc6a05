#include "passes/folding.h"

#include "nn/norm_layers.h"
#include "nn/simple_layers.h"
#include "nn/weighted_layers.h"
#include "passes/pruning.h"
#include "passes/readers.h"

namespace retort {
namespace {

std::shared_ptr<Conv2d> fold(const Conv2d& conv, const BatchNorm& norm) {
  const at::NoGradGuard no_gradients;
  ConvOptions options = conv.options;
  options.bias = true;
  auto folded = std::make_shared<Conv2d>(options);
  const at::Tensor scale = norm.weight / (norm.running_var + norm.options.eps).sqrt();
  const at::Tensor offset = conv.bias.defined() ? conv.bias - norm.running_mean : -norm.running_mean;
  folded->weight.set_data(conv.weight * scale.view({-1, 1, 1, 1}));
  folded->bias.set_data(offset * scale + norm.bias);
  return folded;
}

}  // namespace

Graph fold_batch_norms(Graph graph) {
  const auto readers = sole_readers(graph);
  for (ValueId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    const auto* conv = node.layer_as<Conv2d>();
    if (conv == nullptr || !is_fixed(node) || !readers[id]) {
      continue;
    }
    Node& next = graph.nodes[*readers[id]];
    if (const auto* norm = next.layer_as<BatchNorm>(); norm != nullptr && is_fixed(next)) {
      next.layer = fold(*conv, *norm);
      next.inputs = node.inputs;
    }
  }
  return prune(graph);
}

Graph skip_idle_dropouts(Graph graph) {
  const auto skip = [&](ValueId& id) {
    const Node& node = graph.nodes[id];
    if (const auto* dropout = node.layer_as<Dropout>();
        dropout != nullptr && !(node.training && dropout->drops())) {
      id = node.inputs.front();
    }
  };
  for (Node& node : graph.nodes) {
    std::ranges::for_each(node.inputs, skip);
  }
  std::ranges::for_each(graph.outputs, skip);
  return prune(graph);
}

}  // namespace retort
