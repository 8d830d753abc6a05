#pragma once

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/random.h"
#include "nn/graph.h"
#include "weights/named_tensors.h"

namespace retort {

class Recorder;

// A symbolic tensor: one node's output in the graph that is being recorded.
struct Value {
  Recorder* recorder = nullptr;
  ValueId id = 0;

  ValueInfo info() const;
  // Marks the real tokens, if the value has padding.
  std::optional<Value> mask() const;
};

using Values = std::vector<Value>;
using Tensors = std::vector<at::Tensor>;

// A named part of a model. Its forward runs once, over symbolic values, to record the graph. It has no
// train or eval mode: that belongs to the nodes of a stage's graph.
class Module : public std::enable_shared_from_this<Module> {
 public:
  struct Child {
    std::string name;
    std::shared_ptr<Module> module;
  };

  // `type` is the class's name in PyTorch, which `instance(Type)` matches.
  explicit Module(std::string type) : type_(std::move(type)) {}
  virtual ~Module() = default;
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  Value operator()(const Values& inputs);
  Value operator()(Value input) { return (*this)(Values{input}); }

  const std::string& type() const { return type_; }
  const std::vector<Child>& children() const { return children_; }
  const NamedTensors& own_parameters() const { return parameters_; }
  const NamedTensors& own_buffers() const { return buffers_; }

  // Gives this module's own tensors their starting values.
  virtual void initialize(const at::Generator& /*generator*/) {}

  template <class M, class... Arguments>
  M& add(std::string name, Arguments&&... arguments) {
    auto module = std::make_shared<M>(std::forward<Arguments>(arguments)...);
    adopt(std::move(name), module);
    return *module;
  }
  void adopt(std::string name, std::shared_ptr<Module> module);

 protected:
  virtual Value forward(const Values& inputs) = 0;

  // Passing another module's tensor ties the two.
  at::Tensor add_parameter(const std::string& name, const at::Tensor& tensor) {
    return parameters_[name] = tensor;
  }
  at::Tensor add_buffer(const std::string& name, const at::Tensor& tensor) { return buffers_[name] = tensor; }

 private:
  friend class Recorder;

  std::string type_;
  std::vector<Child> children_;
  NamedTensors parameters_;
  NamedTensors buffers_;
};

// What one run of a node is told.
struct LayerCall {
  bool training = false;
  // The only source of randomness that a captured step draws from anew.
  std::function<at::Generator()> generator = {};
  // The batch counts for nothing. It only keeps a process that has no samples in step with the others.
  bool is_filler = false;
};

// A module that is one node: it computes on real tensors, and never changes its inputs.
class Layer : public Module {
 public:
  using Module::Module;

  virtual at::Tensor compute(const Tensors& inputs, const LayerCall& call) const = 0;

  // The roles of the output's axes, if they are not the first input's or the usual ones for its rank.
  virtual std::string output_axes() const { return {}; }
  virtual int64_t multiply_adds_per_output() const { return 0; }
  // What decides its output, beyond its type, its tensors and its model's keys. Teacher stores are keyed by
  // it.
  virtual std::string definition() const { return {}; }
  virtual bool is_norm() const { return false; }
  virtual bool passes_gradient_to(size_t /*input*/) const { return true; }

 protected:
  Value forward(const Values& inputs) final;
};

// Runs its children in order.
class Sequential : public Module {
 public:
  explicit Sequential(std::string type = "Sequential") : Module(std::move(type)) {}

  // Adds a child that is named by its position.
  template <class M, class... Arguments>
  M& append(Arguments&&... arguments) {
    return add<M>(std::to_string(children().size()), std::forward<Arguments>(arguments)...);
  }

 protected:
  Value forward(const Values& inputs) override;
};

}  // namespace retort
