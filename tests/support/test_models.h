#pragma once

#include <torch/csrc/autograd/autograd.h>

#include "config/scheduled_number.h"
#include "losses/losses.h"
#include "models/models.h"
#include "passes/design.h"
#include "passes/freezing.h"
#include "runtime/program.h"
#include "tests/support/expectations.h"
#include "tests/support/tiny_transformer.h"

namespace retort::testing {

using Names = std::vector<std::string>;

inline Registry& model_registry() {
  static Registry& filled = []() -> Registry& {
    register_schedules(registry());
    register_models(registry());
    register_tiny_transformer(registry());
    register_adaptations(registry());
    register_derived_inputs(registry());
    register_losses(registry());
    return registry();
  }();
  return filled;
}

template <class T>
std::shared_ptr<T> component(const std::string& yaml) {
  model_registry();
  return from_yaml<std::shared_ptr<T>>(yaml);
}

// The same normal values for the same shape and seed.
inline at::Tensor noise(const Shape& shape, uint64_t seed = 0) {
  return at::empty(shape).normal_(0, 1, RandomKey(seed).generator());
}

inline NamedTensors image_batch(const Shape& shape = {4, 3, 8, 8}) {
  return {{"inputs", noise(shape)}, {"labels", at::arange(shape[0]) % 3}};
}

// Three sequences of five, three and two real tokens, out of a vocabulary of ten.
inline NamedTensors token_batch(int64_t length = 5) {
  const at::Tensor ids = (at::arange(length) * 3 + at::arange(3).unsqueeze(1)) % 10;
  const at::Tensor mask = at::arange(length) < at::tensor(Shape{5, 3, 2}).unsqueeze(1);
  return {{"inputs", ids}, {"labels", (ids + 1) % 10}, {"mask", mask}};
}

// A model of ten classes for `batch`, whose norm layers are as far from the identity as trained ones.
inline std::shared_ptr<Model> make_model(const std::string& name, const std::string& yaml,
                                         const NamedTensors& batch) {
  const RandomKey key = RandomKey().child(name);
  const auto root = component<Architecture>(yaml)->build({batch.at("inputs").sizes().slice(1).vec(), 10});
  initialize_modules(*root, key);
  for (const auto& [path, tensor] : state_of(*root)) {
    if (tensor.dim() == 1) {
      tensor.add_(at::empty_like(tensor).uniform_(-0.3, 0.3, key.child(path).generator()));
    }
  }
  return std::make_shared<Model>(Model{.name = name, .root = root, .init_key = key});
}

// What a stage does to its models, without the trainer.
class TestStage {
 public:
  // `redesigns` has the YAML of `sequential` and `adaptations` by model.
  TestStage(Models models, NamedTensors batch, const std::map<std::string, std::string>& redesigns = {})
      : models_(std::move(models)), batch_(std::move(batch)), design(models_, read(redesigns), batch_) {
    for (const auto& model : models_) {
      design.attach_adaptations(*model);
    }
  }

  void freeze(const std::string& pattern, bool live_statistics = false) {
    const auto [model, path] = split_model_name(pattern);
    for (const PlacedModule& placed : require_model(models_, model).select(path)) {
      frozen_.add(*placed.module, live_statistics);
    }
  }

  ValueInfo info(const std::string& name) { return design.value({name, {}}).info(); }

  // Every node is in eval mode.
  Graph graph(const Names& names) {
    Values values;
    for (const std::string& name : names) {
      values.push_back(design.value({name, {}}));
    }
    return design.graph_for(values);
  }

  Tensors evaluate(const Names& names, const Execution& execution = {.optimize = false}) {
    execution.place(state());
    return Program(graph(names), execution).run(batch_);
  }

  // Every output is differentiated.
  Program training_program(const Names& names, const Execution& execution = {.optimize = false}) {
    Graph marked = graph(names);
    const TensorSet learning = frozen_.mark(marked, marked.outputs);
    execution.place(state());
    for (const auto& [name, tensor] : state()) {
      tensor.set_requires_grad(learning.contains(tensor));
    }
    return {marked, execution};
  }

  Tensors train(const Names& names, const Execution& execution = {.optimize = false}) {
    return training_program(names, execution).run(batch_);
  }

  // By "<model>.<tensor>".
  NamedTensors state() const {
    NamedTensors all;
    for (const auto& model : models_) {
      insert_with_prefix(all, model->name, model->full_state());
    }
    return all;
  }

  // Of each tensor that learns. The graph is kept, so this can be called again.
  NamedTensors gradients(const at::Tensor& loss) const {
    NamedTensors found = state();
    std::erase_if(found, [](const auto& entry) { return !entry.second.requires_grad(); });
    Tensors learning;
    std::ranges::copy(std::views::values(found), std::back_inserter(learning));
    const Tensors computed = torch::autograd::grad({loss}, learning, {}, /*retain_graph=*/true);
    std::ranges::copy(computed, std::views::values(found).begin());
    return found;
  }

 private:
  static std::map<std::string, Redesign> read(const std::map<std::string, std::string>& redesigns) {
    model_registry();
    std::map<std::string, Redesign> parsed;
    for (const auto& [model, yaml] : redesigns) {
      parsed[model] = from_yaml<Redesign>(yaml);
    }
    return parsed;
  }

  Models models_;
  NamedTensors batch_;
  FrozenModules frozen_;

 public:
  Design design;
};

}  // namespace retort::testing
