#pragma once

#include <map>

#include "nn/module.h"

namespace retort {

// Records a graph while it runs modules on an example batch, in eval mode, to learn each value's shape.
class Recorder {
 public:
  struct Call {
    ValueId input;
    ValueId output;
  };

  explicit Recorder(NamedTensors example) : example_(std::move(example)) {}
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  // An entry of the batch.
  Value input(const std::string& entry);
  // Adds an entry to the example.
  Value input(const std::string& entry, const at::Tensor& example);
  // A value of another recorder, as an input of this one.
  Value mirror(Value foreign);

  // Names `module` and all that it holds. Nodes belong to the innermost module that has a name.
  void name_modules(const std::string& prefix, Module& module);

  Value call(Module& module, const Values& inputs);
  // The node belongs to the module that is running, and is named after it, unless that is given.
  Value add_node(const std::shared_ptr<const Layer>& layer, const Values& inputs,
                 const std::string& name = {}, const Module* owner = nullptr);
  // Says whose samples a value has, and all that is computed from it from now on.
  Value name_rows(Value value, std::string rows);

  std::vector<Call> calls(const Module& module) const;
  const Graph& graph() const { return graph_; }
  const NamedTensors& example() const { return example_; }

 private:
  Value append(Node node, const at::Tensor& result);
  std::string unique_name(const Layer& layer, const Module* owner);

  NamedTensors example_;
  Graph graph_;
  Tensors results_;
  std::map<const Module*, std::string> names_;
  std::map<const Module*, std::vector<Call>> calls_;
  std::map<std::string, int> name_uses_;
  std::vector<const Module*> callers_;
};

// An entry of a batch. A missing one is a Mistake.
const at::Tensor& batch_entry(const NamedTensors& batch, const std::string& entry);

}  // namespace retort
