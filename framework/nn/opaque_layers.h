#pragma once

#include "nn/opaque_model.h"

namespace retort {

// Runs a whole opaque model, and holds all its tensors. Its value stands for all the outputs, and only an
// `OpaqueOutput` can read it.
class OpaqueRun : public Layer {
 public:
  // `training` has the modules that leave eval mode when the node does.
  OpaqueRun(std::shared_ptr<OpaqueModel> model, int64_t multiply_adds, OpaqueModel::ModuleSet training = {});

  at::Tensor compute(const Tensors& inputs, const LayerCall& call) const override;
  // For a sample; 0 if they are not known.
  int64_t multiply_adds_per_output() const override { return multiply_adds_; }

  OpaqueModel& model() const { return *model_; }
  std::shared_ptr<const Layer> with_training(OpaqueModel::ModuleSet training) const {
    return std::make_shared<OpaqueRun>(model_, multiply_adds_, std::move(training));
  }

 private:
  std::shared_ptr<OpaqueModel> model_;
  int64_t multiply_adds_;
  OpaqueModel::ModuleSet training_;
};

// Takes one output from an `OpaqueRun`'s value.
class OpaqueOutput : public Layer {
 public:
  OpaqueOutput(const std::string& name, int64_t rank)
      : Layer(name.empty() ? "output" : name), name_(name), rank_(rank) {}

  at::Tensor compute(const Tensors& inputs, const LayerCall& call) const override;

  const std::string& name() const { return name_; }

 private:
  std::string name_;
  int64_t rank_;
};

// The nodes that run an opaque model.
inline auto opaque_nodes(const Graph& graph) {
  return graph.nodes |
         std::views::filter([](const Node& node) { return node.layer_as<OpaqueRun>() != nullptr; });
}

inline bool has_opaque_node(const Graph& graph) { return !opaque_nodes(graph).empty(); }

// The named outputs that `graph` has of an opaque model, in order.
std::vector<std::pair<std::string, ValueId>> named_outputs(const Graph& graph, const Module& model);

}  // namespace retort
