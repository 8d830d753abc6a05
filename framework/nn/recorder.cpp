#include "nn/recorder.h"

#include <c10/util/ScopeExit.h>

#include "core/dotted_names.h"
#include "core/error.h"
#include "nn/module_tree.h"

namespace retort {
namespace {

std::string usual_axes(const at::Tensor& tensor) {
  switch (tensor.dim()) {
    case 2:
      return tensor.is_floating_point() ? "NC" : "NT";
    case 3:
      return tensor.is_floating_point() ? "NTC" : "NHW";
    case 4:
      return "NCHW";
    default:
      return "N" + std::string(static_cast<size_t>(std::max<int64_t>(tensor.dim() - 1, 0)), '?');
  }
}

// Whether a value has one row for each token that `mask` marks.
bool follows(const at::Tensor& tensor, const at::Tensor& mask) {
  return tensor.dim() >= 2 && tensor.sizes().slice(0, 2) == mask.sizes();
}

// A large model's dry run would hold gigabytes, though only shapes are wanted. So it keeps its latest
// results, and zeros stand in for older ones.
void forget_old_results(const Graph& graph, Tensors& results) {
  constexpr size_t kBytesKept = size_t{32} << 20U;
  size_t bytes = results.back().nbytes();
  for (int64_t id = std::ssize(results) - 2; id >= 0 && results[id].defined(); --id) {
    bytes += results[id].nbytes();
    if (bytes > kBytesKept && graph.nodes[id].layer && results[id].is_floating_point()) {
      results[id].reset();
    }
  }
}

at::Tensor or_zeros(const at::Tensor& result, const ValueInfo& info) {
  return result.defined() ? result : at::zeros(info.shape, info.dtype);
}

}  // namespace

const at::Tensor& batch_entry(const NamedTensors& batch, const std::string& entry) {
  const auto found = batch.find(entry);
  if (found == batch.end()) {
    throw Mistake(fmt::format("the dataset has no {}", entry));
  }
  return found->second;
}

Value Recorder::input(const std::string& entry) {
  for (ValueId id = 0; id < graph_.nodes.size(); ++id) {
    if (!graph_.nodes[id].layer && graph_.nodes[id].name == entry) {
      return {this, id};
    }
  }
  const at::Tensor& tensor = batch_entry(example_, entry);
  Node node;
  node.name = entry;
  node.info.axes = usual_axes(tensor);
  if (entry == "inputs" && example_.contains("mask") && follows(tensor, example_.at("mask"))) {
    node.info.mask = "mask";
    node.info.axes = tensor.dim() == 2 ? "NT" : node.info.axes;
  }
  return append(std::move(node), tensor);
}

Value Recorder::input(const std::string& entry, const at::Tensor& example) {
  example_[entry] = example;
  return input(entry);
}

Value Recorder::mirror(Value foreign) {
  example_ = foreign.recorder->example_;
  Node node;
  node.info = foreign.info();
  return append(std::move(node), or_zeros(foreign.recorder->results_[foreign.id], foreign.info()));
}

void Recorder::name_modules(const std::string& prefix, Module& module) {
  for (const auto& [path, inner] : modules_of(module)) {
    names_.emplace(inner, join_path(prefix, path));
  }
}

Value Recorder::call(Module& module, const Values& inputs) {
  if (!names_.contains(&module)) {
    return module.forward(inputs);
  }
  callers_.push_back(&module);
  const auto leave = c10::make_scope_exit([&] { callers_.pop_back(); });
  const Value output = module.forward(inputs);
  calls_[&module].push_back({inputs.front().id, output.id});
  return output;
}

Value Recorder::add_node(const std::shared_ptr<const Layer>& layer, const Values& inputs,
                         const std::string& name, const Module* owner) {
  Node node;
  node.layer = layer;
  node.owner = owner != nullptr || callers_.empty() ? owner : callers_.back();
  node.name = name.empty() ? unique_name(*layer, node.owner) : name;
  Tensors arguments;
  for (const Value& input : inputs) {
    node.inputs.push_back(input.id);
    arguments.push_back(or_zeros(results_[input.id], input.info()));
  }
  const ValueInfo first = inputs.front().info();
  at::Tensor result;
  try {
    const at::NoGradGuard no_gradients;
    result = layer->compute(arguments, {});
  } catch (const c10::Error& error) {
    throw Mistake(
        fmt::format("{} ({}) cannot take a value of shape {}", node.name, layer->type(), first.shape_text()),
        message_of(error));
  }
  node.info.rows = first.rows;
  node.info.axes = layer->output_axes();
  if (node.info.axes.empty()) {
    const bool alike = std::ssize(first.shape) == result.dim() && at::isFloatingType(first.dtype);
    node.info.axes = alike ? first.axes : usual_axes(result);
  }
  if (node.info.axes.starts_with("NT") && !first.mask.empty() && follows(result, example_.at(first.mask))) {
    node.info.mask = first.mask;
  }
  return append(std::move(node), result);
}

Value Recorder::name_rows(Value value, std::string rows) {
  graph_.nodes[value.id].info.rows = std::move(rows);
  return value;
}

std::vector<Recorder::Call> Recorder::calls(const Module& module) const {
  const auto found = calls_.find(&module);
  return found != calls_.end() ? found->second : std::vector<Call>{};
}

Value Recorder::append(Node node, const at::Tensor& result) {
  node.info.shape = result.sizes().vec();
  node.info.dtype = result.scalar_type();
  graph_.nodes.push_back(std::move(node));
  results_.push_back(result);
  forget_old_results(graph_, results_);
  return {this, results_.size() - 1};
}

std::string Recorder::unique_name(const Layer& layer, const Module* owner) {
  const std::string place = owner != nullptr ? names_.at(owner) : "";
  const std::string name = owner == &layer ? place : join_path(place, layer.type());
  const int earlier = name_uses_[name]++;
  return earlier == 0 ? name : fmt::format("{}#{}", name, earlier);
}

}  // namespace retort
