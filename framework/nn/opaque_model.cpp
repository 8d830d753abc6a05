#include "nn/opaque_model.h"

#include "core/text.h"
#include "nn/module_tree.h"
#include "nn/multiply_adds.h"
#include "nn/opaque_layers.h"
#include "nn/simple_layers.h"
#include "weights/tensor_bytes.h"

namespace retort {
namespace {

// Rounding, even in int8, stays below this.
constexpr double kMostDriftOfARow = 0.02;

// Three, where the dry run has two, so that code which takes only one batch size fails before training.
at::Tensor made_up_samples(const ValueInfo& input) {
  Shape shape = input.shape;
  shape.front() = 3;
  return (at::isFloatingType(input.dtype) ? at::randn(shape, RandomKey().generator()) : at::ones(shape))
      .to(input.dtype);
}

std::string buffer_bytes(Module& root) {
  std::string bytes;
  for (const PlacedModule& placed : modules_of(root)) {
    for (const at::Tensor& buffer : placed.module->own_buffers() | std::views::values) {
      bytes += bytes_of(buffer).view;
    }
  }
  return bytes;
}

bool first_rows_differ(const at::Tensor& left, const at::Tensor& right) {
  const at::Tensor row = left[0].to(at::kDouble);
  return left.sizes() == right.sizes() &&
         ((row - right[0]).norm() > kMostDriftOfARow * row.norm()).item<bool>();
}

}  // namespace

at::Tensor OpaquePart::compute(const Tensors& /*inputs*/, const LayerCall& /*call*/) const {
  throw Mistake("a module of a model from a file cannot run by itself");
}

void OpaqueModel::check_can_train(const std::string& name) const {
  if (!traits_.why_it_cannot_train.empty()) {
    throw Mistake(fmt::format("{} cannot train: {}", name, traits_.why_it_cannot_train),
                  "`requires_grad: false` keeps it frozen");
  }
}

Value OpaqueModel::forward(const Values& inputs) {
  const ValueInfo input = inputs.front().info();
  if (!trials_.contains(input.shape)) {
    trials_.emplace(input.shape, try_out(input));
  }
  const Trial& trial = trials_.at(input.shape);
  const Value all = apply<OpaqueRun>(inputs, std::static_pointer_cast<OpaqueModel>(shared_from_this()),
                                     trial.multiply_adds);
  std::map<std::string, Value> outputs;
  for (const auto& [name, rank] : trial.outputs) {
    outputs[name] = apply<OpaqueOutput>({all}, name, rank);
  }
  return outputs.at(main_output(trial.outputs | std::views::keys | std::ranges::to<std::vector>()));
}

OpaqueModel::Trial OpaqueModel::try_out(const ValueInfo& input) {
  const at::NoGradGuard no_gradients;
  const at::Tensor samples = made_up_samples(input);
  const at::Tensor first_alone = at::cat({samples.slice(0, 0, 1), at::zeros_like(samples.slice(0, 1))});
  const at::Generator& generator = at::globalContext().defaultGenerator(c10::kCPU);
  const at::Tensor draws_before = generator.get_state();
  const std::string buffers_before = buffer_bytes(*this);

  Trial trial;
  Outputs outputs;
  const int64_t multiply_adds = count_multiply_adds([&] { outputs = run(samples, {}); });
  trial.multiply_adds = traits_.is_compiled ? 0 : multiply_adds / samples.size(0);
  for (const auto& [output, again] : std::views::zip(outputs, run(first_alone, {}))) {
    if (const auto& [name, tensor] = output; tensor.dim() > 0 && tensor.size(0) == samples.size(0)) {
      trial.outputs.emplace_back(name, tensor.dim());
      if (first_rows_differ(tensor, again.second)) {
        unsteadiness_ = "a sample's output depends on the rest of its batch";
      }
    }
  }
  if (!generator.get_state().equal(draws_before)) {
    unsteadiness_ = "it draws random numbers";
  }
  const bool moves_buffers = buffer_bytes(*this) != buffers_before;
  if (traits_.has_fixed_mode && (moves_buffers || !unsteadiness_.empty())) {
    throw Mistake(fmt::format("this {} was traced or exported in training mode: {}", type(),
                              moves_buffers ? "it changes its own statistics" : unsteadiness_),
                  "call model.eval() first, and make the file again");
  }
  if (moves_buffers) {
    throw Mistake(fmt::format("this {} changes its buffers in eval mode, so scoring would alter it", type()),
                  "change them only `if self.training`");
  }
  if (trial.outputs.empty()) {
    throw Mistake(fmt::format("this {} returns no tensor with a row for each sample", type()));
  }
  return trial;
}

std::string OpaqueModel::main_output(const std::vector<std::string>& names) const {
  const auto& [name, where] = output_;
  if (name.empty()) {
    return std::ranges::contains(names, "logits") ? "logits" : names.front();
  }
  if (!std::ranges::contains(names, name)) {
    throw Mistake(
        where, fmt::format("the model has no output '{}'", name),
        names.front().empty() ? "it returns one tensor, so leave `output` out" : suggest(name, names));
  }
  return name;
}

}  // namespace retort
