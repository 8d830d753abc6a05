#include "passes/freezing.h"

#include "nn/module_tree.h"
#include "nn/opaque_layers.h"
#include "passes/pruning.h"

namespace retort {

void FrozenModules::add(Module& module, bool live_statistics) {
  for (const auto& [path, inner] : modules_of(module)) {
    modules_.insert(inner);
    parameters_.insert(inner->own_parameters());
    if (live_statistics && !inner->own_buffers().empty()) {
      live_.insert(inner);
    }
  }
}

void FrozenModules::let_move(Module& module) {
  moving_.insert_range(modules_of(module) | std::views::transform(&PlacedModule::module));
}

std::set<const Module*> FrozenModules::training_within(Module& opaque) const {
  std::set<const Module*> training;
  for (const auto& [path, module] : modules_of(opaque)) {
    if (!contains(module) || (live_.contains(module) && module->own_buffers().contains("running_var"))) {
      training.insert(module);
    }
  }
  return training;
}

TensorSet FrozenModules::mark(Graph& graph, const std::vector<ValueId>& differentiated) const {
  const std::vector<bool> reaches_a_loss = gets_gradient_from(graph, differentiated);
  TensorSet trainable;
  for (ValueId id = 0; id < graph.nodes.size(); ++id) {
    Node& node = graph.nodes[id];
    if (!node.layer) {
      continue;
    }
    node.training = node.owner != nullptr && (!contains(node.owner) || live_.contains(node.owner));
    node.weights_move = moving_.contains(node.owner);
    if (const auto* run = node.layer_as<OpaqueRun>()) {
      const std::set<const Module*> training = training_within(run->model());
      node.training = !training.empty();
      node.layer = run->with_training(training);
    } else if (node.layer_as<OpaqueOutput>() != nullptr) {
      node.training = graph.nodes[node.inputs.front()].training;
    }
    if (reaches_a_loss[id]) {
      const NamedTensors learning = parameters_.others_among(node.layer->own_parameters());
      trainable.insert(learning);
      node.needs_gradient = !learning.empty() || std::ranges::any_of(node.inputs, [&](ValueId input) {
        return graph.nodes[input].needs_gradient;
      });
    }
  }
  return trainable;
}

}  // namespace retort
