#include <torch/csrc/jit/api/function_impl.h>
#include <torch/csrc/jit/serialization/import.h>

#include <spanstream>

#include "core/dotted_names.h"
#include "core/text.h"
#include "interop/interop.h"
#include "interop/model_file.h"
#include "interop/script_graph.h"
#include "nn/module_tree.h"
#include "nn/opaque_model.h"
#include "nn/tensor_set.h"
#include "weights/tensor_bytes.h"

namespace retort {
namespace {

using Script = torch::jit::Module;

// Without the interpreter's listings of source.
std::string cause_of(const std::exception& error) {
  std::string message = message_of(error);
  if (const size_t last = message.rfind("Error: "); last != std::string::npos) {
    message.erase(0, last + std::string_view("Error: ").size());
  }
  const size_t start = std::min(message.find_first_not_of('\n'), message.size());
  return message.substr(start, message.find('\n', start) - start);
}

Script load_script(const ModelArchive& archive) {
  try {
    std::ispanstream stream(archive.bytes().view);
    return torch::jit::load(stream, c10::kCPU);
  } catch (const std::exception& error) {
    throw Mistake(fmt::format("LibTorch cannot load '{}': {}", archive.path().string(), cause_of(error)),
                  "it may be damaged, come from a newer PyTorch, or use operators of another library");
  }
}

std::string class_name(const Script& script) { return script.type()->name()->name(); }

void flatten_outputs(const c10::IValue& value, const std::string& name, OpaqueModel::Outputs& outputs) {
  if (value.isTensor()) {
    outputs.emplace_back(name, value.toTensor());
  } else if (value.isGenericDict()) {
    for (const auto& entry : value.toGenericDict()) {
      const c10::IValue& key = entry.key();
      flatten_outputs(entry.value(), join_path(name, key.isString() ? key.toStringRef() : c10::str(key)),
                      outputs);
    }
  } else if (value.isTuple() || value.isList()) {
    const auto items = value.isList() ? value.toListRef() : value.toTupleRef().elements().asArrayRef();
    const auto fields = value.isList() ? nullptr : value.toTupleRef().type()->schema();
    for (size_t index = 0; index < items.size(); ++index) {
      flatten_outputs(items[index],
                      join_path(name, fields ? fields->arguments()[index].name() : std::to_string(index)),
                      outputs);
    }
  }
}

// Its modules mirror the script's, and share their tensors with them.
class ScriptModel : public OpaqueModel {
 public:
  ScriptModel(const Script& script, ModelArchive archive, const Located<std::string>& output)
      : OpaqueModel(class_name(script), output),
        archive_(std::move(archive)),
        script_(script),
        forward_(forward_of(script)),
        graph_(torch::jit::toGraphFunction(forward_).optimized_graph()->copy()),
        assigned_(assigned_attributes(graph_, *c10::TensorType::get())) {
    mirror(script_, *this);
    const bool is_traced = archive_.find("traced_inputs.pkl") || has_traced_code(graph_);
    set_traits({.why_it_cannot_train = training_obstacle(is_traced), .has_fixed_mode = is_traced});
    loosen_views(graph_);
  }

  Outputs run(const at::Tensor& input, const ModuleSet& training) override {
    // The optimizing executor changes kernels as it warms up, so a resumed run would round differently.
    const torch::jit::GraphOptimizerEnabledGuard as_written(false);
    follow(input.device());
    set_modes(training);
    Outputs outputs;
    try {
      // A copy, since the code may write to it, in the layout that the code was written for.
      torch::jit::Stack stack{script_._ivalue(), input.clone(at::MemoryFormat::Contiguous)};
      forward_.getSchema().checkAndNormalizeInputs(stack);
      with_assigned_buffers([&] { executor_.run(stack); });
      flatten_outputs(stack.front(), {}, outputs);
    } catch (const std::exception& error) {
      const std::string cause = cause_of(error);
      if (is_out_of_memory(error) || cause.contains("out of memory")) {
        C10_THROW_ERROR(OutOfMemoryError, cause);
      }
      throw Mistake(fmt::format("'{}' fails on a batch of shape {}: {}", archive_.path().string(),
                                input.sizes().vec(), cause),
                    cause.contains("stride") ? "`optimize: false` keeps PyTorch's layout of tensors" : "");
    }
    return outputs;
  }

  // From a fresh copy, whose tensors have the device and layout that Python gave them.
  std::string file_bytes() override {
    const at::NoGradGuard no_gradients;
    const NamedTensors state = state_of(*this);
    Script fresh = load_script(archive_);
    for (const auto& [name, value] : fresh.named_attributes()) {
      if (state.contains(name)) {
        value.toTensor().copy_(state.at(name));
      }
    }
    if (fresh.hasattr("training")) {
      fresh.eval();
    }
    std::ostringstream bytes;
    fresh.save(bytes);
    return std::move(bytes).str();
  }

  bool holds_fixed(const at::Tensor& parameter) const override { return fixed_.contains(parameter); }

 private:
  struct Mirrored {
    Script script;
    const Module* module;
  };

  static torch::jit::Function& forward_of(const Script& script) {
    const c10::ClassType& type = *script.type();
    if (!script.find_method("forward")) {
      throw Mistake(fmt::format("the script's {} has no `forward`", class_name(script)));
    }
    if (!type.getForwardHooks().empty() || !type.getForwardPreHooks().empty()) {
      throw Mistake("the script has hooks around its own `forward`",
                    "wrap it in another module, and script that");
    }
    return script.get_method("forward").function();
  }

  template <class Holder>
  void mirror(Script script, Holder& holder) {
    modules_.push_back({script, &holder});
    for (const auto& [name, parameter] : script.named_parameters(/*recurse=*/false)) {
      script.setattr(name, holder.add_parameter(name, take_over(parameter)));
    }
    for (const auto& [name, buffer] : script.named_buffers(/*recurse=*/false)) {
      script.setattr(name, holder.add_buffer(name, take_over(buffer)));
    }
    for (const auto& [name, child] : script.named_children()) {
      mirror(child, holder.template add<OpaquePart>(name, class_name(child)));
    }
  }

  // Tied tensors may be loaded as several views of the same elements, and become one again.
  at::Tensor take_over(const at::Tensor& tensor) {
    const auto [known, is_new] = tensors_.emplace(identity_of(tensor), tensor);
    if (is_new && !tensor.requires_grad()) {
      fixed_.insert(tensor);
    }
    return known->second.set_requires_grad(false);
  }

  std::string training_obstacle(bool is_traced) {
    if (is_traced) {
      return "it was traced, which fixes dropout and BatchNorm in one mode; save it with torch.jit.script";
    }
    if (fixed_.others_among(parameters_of(*this)).empty()) {
      return "its file has no parameter with requires_grad, as after torch.jit.freeze or "
             "requires_grad_(False)";
    }
    const std::set<std::string> numbers = assigned_attributes(graph_, *c10::NumberType::get());
    return numbers.empty() ? ""
                           : fmt::format(
                                 "it changes its attribute '{}', which no checkpoint would hold; make "
                                 "that a buffer",
                                 *numbers.begin());
  }

  // Parameters and buffers move with their model. This moves all else.
  void follow(c10::Device device) {
    if (std::exchange(device_, device) == device) {
      return;
    }
    executor_ = torch::jit::GraphExecutor(moved_to(graph_, device), "forward");
    const TensorSet state(state_of(*this));
    for (Mirrored& each : modules_) {
      for (const auto& [name, value] : each.script.named_attributes(/*recurse=*/false)) {
        if (value.isTensor() && !state.contains(value.toTensor())) {
          each.script.setattr(name, value.toTensor().to(device));
        }
      }
    }
  }

  // A module that has two paths trains only if both say so.
  void set_modes(const ModuleSet& training) {
    for (const bool mode : {true, false}) {
      for (auto& [script, module] : modules_) {
        if (training.contains(module) == mode && script.hasattr("training")) {
          script.setattr("training", mode);
        }
      }
    }
  }

  // `self.mean = ...` would leave our buffer behind, so the code gets a copy, and its result is copied back.
  void with_assigned_buffers(const std::function<void()>& work) {
    std::vector<std::tuple<Script, std::string, at::Tensor>> lent;
    for (auto& [script, module] : modules_) {
      for (const auto& [name, buffer] : module->own_buffers()) {
        if (assigned_.contains(name)) {
          lent.emplace_back(script, name, buffer);
          script.setattr(name, buffer.clone());
        }
      }
    }
    work();
    for (auto& [script, name, buffer] : lent) {
      buffer.copy_(script.attr(name).toTensor().detach());
    }
  }

  ModelArchive archive_;
  Script script_;
  torch::jit::Function& forward_;
  ScriptGraph graph_;
  std::set<std::string> assigned_;
  std::vector<Mirrored> modules_;
  std::map<TensorIdentity, at::Tensor> tensors_;
  TensorSet fixed_;
  std::optional<c10::Device> device_;
  torch::jit::GraphExecutor executor_;
};

class TorchScript : public ModelFile {
 public:
  TorchScript() : ModelFile(ModelArchive::Kind::kTorchScript) {}

 private:
  std::shared_ptr<Module> load(const ModelArchive& archive, const Located<std::string>& output) override {
    return std::make_shared<ScriptModel>(load_script(archive), archive, output);
  }
};

}  // namespace

void register_torchscript(Registry& registry) {
  registry.add<TorchScript>("torchscript",
                            "Your own model from torch.jit: scripted, or as a teacher also traced");
}

}  // namespace retort
