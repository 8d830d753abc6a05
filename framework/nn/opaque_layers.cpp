#include "nn/opaque_layers.h"

#include "nn/module_tree.h"

namespace retort {
namespace {

// A tensor of shape [N, 1] with no elements of its own, which carries several from one node to the next.
// Each keeps its type and its own history, so one that no loss reads gives no parameter a gradient.
class OutputBundle : public c10::TensorImpl {
 public:
  OutputBundle(OpaqueModel::Outputs carried, const at::Tensor& input)
      : TensorImpl(c10::DispatchKeySet(input.options().computeDispatchKey()), input.dtype(), input.device()),
        outputs(std::move(carried)) {
    set_sizes_contiguous({input.size(0), 1});
  }

  const OpaqueModel::Outputs outputs;
};

}  // namespace

OpaqueRun::OpaqueRun(std::shared_ptr<OpaqueModel> model, int64_t multiply_adds,
                     OpaqueModel::ModuleSet training)
    : Layer("forward"),
      model_(std::move(model)),
      multiply_adds_(multiply_adds),
      training_(std::move(training)) {
  const NamedTensors parameters = parameters_of(*model_);
  for (const auto& [name, tensor] : state_of(*model_)) {
    parameters.contains(name) && !model_->holds_fixed(tensor) ? add_parameter(name, tensor)
                                                              : add_buffer(name, tensor);
  }
}

at::Tensor OpaqueRun::compute(const Tensors& inputs, const LayerCall& call) const {
  const at::Tensor& input = inputs.front();
  // The file's code draws from the device's default generator, which nothing else here uses.
  if (call.generator && (call.training || !model_->unsteadiness().empty())) {
    at::Generator shared = at::globalContext().defaultGenerator(input.device());
    shared.set_current_seed(call.generator().current_seed());
  }
  return at::detail::make_tensor<OutputBundle>(
      model_->run(input, call.training ? training_ : OpaqueModel::ModuleSet()), input);
}

at::Tensor OpaqueOutput::compute(const Tensors& inputs, const LayerCall& /*call*/) const {
  const auto& outputs = dynamic_cast<const OutputBundle&>(*inputs.front().unsafeGetTensorImpl()).outputs;
  const auto found = std::ranges::find(outputs, name_, &OpaqueModel::Outputs::value_type::first);
  const int64_t samples = inputs.front().size(0);
  if (found == outputs.end()) {
    throw Mistake(fmt::format("the model's output '{}' is missing from this step", type()),
                  "it must return the same outputs in training as in eval mode");
  }
  // `squeeze()` takes the sample axis from a batch of one.
  const bool is_squeezed = samples == 1 && found->second.dim() == rank_ - 1;
  const at::Tensor output = is_squeezed ? found->second.unsqueeze(0) : found->second;
  if (output.dim() != rank_ || output.size(0) != samples) {
    throw Mistake(
        fmt::format("the model's '{}' has shape {} for a batch of {}, and not a row for each sample", type(),
                    output.sizes().vec(), samples));
  }
  return at::GradMode::is_enabled() ? output : output.detach();
}

std::vector<std::pair<std::string, ValueId>> named_outputs(const Graph& graph, const Module& model) {
  std::vector<std::pair<std::string, ValueId>> outputs;
  for (ValueId id = 0; id < graph.nodes.size(); ++id) {
    const auto* output = graph.nodes[id].layer_as<OpaqueOutput>();
    if (output != nullptr && graph.nodes[id].owner == &model && !output->name().empty()) {
      outputs.emplace_back(output->name(), id);
    }
  }
  return outputs;
}

}  // namespace retort
