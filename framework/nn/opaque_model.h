#pragma once

#include <set>

#include "core/error.h"
#include "nn/module.h"

namespace retort {

// A submodule of an opaque model. It has a path, a type and tensors, but never runs by itself.
class OpaquePart : public Layer {
 public:
  using Layer::add_buffer;
  using Layer::add_parameter;
  using Layer::Layer;

  at::Tensor compute(const Tensors& inputs, const LayerCall& call) const override;
  bool is_norm() const override { return type().contains("Norm"); }
};

// A model whose code and weights come from a file, and which runs as a whole. It records one `OpaqueRun`,
// and an `OpaqueOutput` for each tensor that it returns.
class OpaqueModel : public Module {
 public:
  // In the model's own order. Nested ones have dotted names, and a lone tensor has none.
  using Outputs = std::vector<std::pair<std::string, at::Tensor>>;
  using ModuleSet = std::set<const Module*>;

  // What a kind of file can and cannot do.
  struct Traits {
    // Empty if it can.
    std::string why_it_cannot_train = {};
    // Whether it keeps the mode that it was in when the file was made.
    bool has_fixed_mode = false;
    // Machine code shows neither its weights nor its FLOPs.
    bool is_compiled = false;
    std::optional<c10::DeviceType> only_device = {};
    // The one batch size that it computes at, if there is one.
    std::optional<int64_t> batch_size = {};
  };

  // `output` names the model's output; it may be empty.
  OpaqueModel(std::string type, Located<std::string> output)
      : Module(std::move(type)), output_(std::move(output)) {}

  // All modules but those in `training` are in eval mode. `input` is left as it is.
  virtual Outputs run(const at::Tensor& input, const ModuleSet& training) = 0;
  // The file, with the weights as they are now.
  virtual std::string file_bytes() = 0;
  // Whether the file says that this parameter is not to train.
  virtual bool holds_fixed(const at::Tensor& /*parameter*/) const { return false; }

  const Traits& traits() const { return traits_; }
  void check_can_train(const std::string& name) const;
  // Why its output in eval mode is no fixed function of the sample; empty if it is. Known once it is
  // recorded.
  const std::string& unsteadiness() const { return unsteadiness_; }

  using Module::add_buffer;
  using Module::add_parameter;

 protected:
  Value forward(const Values& inputs) final;
  void set_traits(Traits traits) { traits_ = std::move(traits); }

 private:
  // What a run on made-up samples shows.
  struct Trial {
    // Those with a row for each sample, and their ranks.
    std::vector<std::pair<std::string, int64_t>> outputs;
    int64_t multiply_adds = 0;
  };

  Trial try_out(const ValueInfo& input);
  std::string main_output(const std::vector<std::string>& names) const;

  Located<std::string> output_;
  Traits traits_;
  std::string unsteadiness_;
  std::map<Shape, Trial> trials_;
};

// Null for any other module.
inline OpaqueModel* as_opaque(Module& module) { return dynamic_cast<OpaqueModel*>(&module); }

}  // namespace retort
