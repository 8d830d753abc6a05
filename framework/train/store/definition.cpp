#include "train/store/definition.h"

#include "config/differences.h"
#include "core/dotted_names.h"
#include "core/text.h"
#include "weights/tensor_bytes.h"

namespace retort {
namespace {

// Defaults are left out, so that a component can gain keys. So is a model's `path`: its `file_hash` stands
// for it.
template <class Kind>
std::string define_component(Kind& component) {
  const std::shared_ptr<Component> blank = registry().find(Kind::kKind, component.type).create();
  std::map<std::string, std::string> changed;
  const ConfigNode keys = resolved_keys(component);
  for (const Difference& change : differences(resolved_keys(*blank), keys)) {
    // A difference would only say that a stack's layers are a list.
    changed[change.path] = change.path == "layers" ? one_line(*keys.find("layers")) : change.after;
  }
  changed.erase("path");
  std::string text = component.type;
  for (const auto& [key, value] : changed) {
    text += fmt::format(" {}={}", key, value);
  }
  return text + '\n';
}

}  // namespace

std::string define_part(const TeacherPart& part, const ExperimentConfig& config, const Models& models,
                        const Execution& execution) {
  std::string text;
  for (const std::string& model : part.models) {
    text += define_component(*config.model(model).value.architecture);
    for (const auto& [name, adaptation] : require_model(models, model).adaptation_configs) {
      const std::string path = join_path(model, name);
      if (std::ranges::any_of(part.graph.nodes, [&](const Node& node) {
            return is_within(split(node.name, '(').front(), path);
          })) {
        text += name + ' ' + define_component(*adaptation);
      }
    }
  }
  for (const Node& node : part.graph.nodes) {
    const auto [model, path] = split_model_name(node.name);
    const auto model_number = std::ranges::find(part.models, model) - part.models.begin();
    text +=
        fmt::format("{} ({}) {} {}\n",
                    node.layer ? fmt::format("{}.{} {}", model_number, path, node.layer->type()) : node.name,
                    fmt::join(node.inputs, " "), c10::toString(node.info.dtype), node.info.shape_text());
    text += node.layer ? node.layer->definition() : "";
  }
  return text + fmt::format("outputs {} top {} on {} in {}{}{}", fmt::join(part.graph.outputs, " "),
                            fmt::join(part.top_k, " "), execution.device.is_cpu() ? "cpu" : "gpu",
                            c10::toString(execution.dtype), part.is_int8 ? " int8" : "",
                            execution.optimize ? "" : " plain");
}

uint64_t hash_weights(const Graph& graph, uint64_t seed) {
  for (const Node& node : graph.nodes) {
    if (node.layer) {
      for (const NamedTensors* tensors : {&node.layer->own_parameters(), &node.layer->own_buffers()}) {
        for (const at::Tensor& tensor : *tensors | std::views::values) {
          seed = hash_bytes(bytes_of(tensor).view, seed);
        }
      }
    }
  }
  return seed;
}

}  // namespace retort
