#pragma once

#include <set>

#include "nn/module.h"
#include "nn/tensor_set.h"

namespace retort {

// The modules that a stage holds fixed.
class FrozenModules {
 public:
  // Freezes `module` and all under it. With `live_statistics`, its norm layers still follow the batches.
  void add(Module& module, bool live_statistics);
  // Says that something other than gradients changes the tensors under `module` between steps.
  void let_move(Module& module);

  bool contains(const Module* module) const { return modules_.contains(module); }

  // Sets each node's mode and whether it runs under autograd, given the values that losses differentiate.
  // Returns the parameters that get a gradient. A tied one is frozen if any of its owners is.
  TensorSet mark(Graph& graph, const std::vector<ValueId>& differentiated) const;

 private:
  // One node runs all of an opaque model's modules, each in its own mode.
  std::set<const Module*> training_within(Module& opaque) const;

  std::set<const Module*> modules_;
  std::set<const Module*> live_;
  std::set<const Module*> moving_;
  TensorSet parameters_;
};

}  // namespace retort
