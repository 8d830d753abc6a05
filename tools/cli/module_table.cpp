#include "tools/cli/module_table.h"

#include "core/table.h"
#include "nn/opaque_layers.h"
#include "train/model_building.h"
#include "train/stored_model.h"

namespace retort::cli {
namespace {

int64_t flops_of(Module& module, const Graph& graph) {
  int64_t flops = 0;
  for (const PlacedModule& inner : modules_of(module)) {
    for (const Node& node : graph.nodes) {
      flops += node.owner == inner.module ? node.flops() : 0;
    }
  }
  return flops;
}

bool is_compiled_package(Module& module) {
  return as_opaque(module) != nullptr && as_opaque(module)->traits().is_compiled;
}

TableRow row_of(const std::string& path, Module& module, const Recorder& recorder) {
  const std::vector<Recorder::Call> calls = recorder.calls(module);
  std::string output = calls.empty() ? "-" : recorder.graph().nodes[calls.front().output].info.shape_text();
  output += calls.size() > 1 ? fmt::format(", {} calls", calls.size()) : "";
  // A script's FLOPs are known only as a whole, and a package shows neither count.
  const bool is_compiled = is_compiled_package(module);
  const bool has_flops = !is_compiled && dynamic_cast<OpaquePart*>(&module) == nullptr;
  return {path, module.type(), output,
          is_compiled ? "-" : std::to_string(count_elements(parameters_of(module))),
          has_flops ? std::to_string(flops_of(module, recorder.graph())) : "-"};
}

}  // namespace

std::string module_table(const ConfigNode& tree, const std::string& model, const std::string& stage,
                         const Shape& sample_shape) {
  const StoredModel stored = StoredModel::from_config(tree, model, stage);
  const ExperimentConfig& config = stored.config();
  Batch example;
  std::shared_ptr<Dataset> data;
  if (sample_shape.empty()) {
    data = Datasets(config).load(home_dataset(config, stored.name()));
    example = example_batch(*data);
  } else {
    example["inputs"] = at::stack({at::zeros(sample_shape), at::zeros(sample_shape)});
  }
  // A side branch may hang off another model.
  Models models;
  for (const auto& entry : config.models) {
    if (entry.name == stored.name() || !stage.empty()) {
      models.push_back(build_model(entry, config, example, data.get()));
    }
  }
  Model& built = require_model(models, stored.name());
  Batch with_unlabelled = example;
  with_unlabelled[kUnlabelled] = example.at("inputs");
  Design design(models, {{built.name, read_as<Redesign>(stored.design())}}, with_unlabelled,
                stage.empty() ? decltype(StageConfig::inputs){} : config.stage(stage).inputs);
  design.attach_adaptations(built);

  std::vector<TableRow> rows{{"module", "type", "output", "parameters", "FLOPs"}};
  for (const auto& [path, module] : modules_of(*built.root)) {
    rows.push_back(row_of(path.empty() ? "(" + built.name + ")" : path, *module, design.recorder()));
  }
  for (const auto& [path, module] : modules_of(*built.adaptations)) {
    if (!path.empty()) {
      rows.push_back(row_of('+' + path, *module, design.recorder()));
    }
  }
  for (const auto& [name, id] : named_outputs(design.recorder().graph(), *built.root)) {
    rows.push_back({name, id == design.output(built).id ? "(the output)" : "(an output)",
                    design.recorder().graph().nodes[id].info.shape_text(), "", ""});
  }
  const ValueInfo input = design.value({built.name + "@input", {}}).info();
  const std::string costs = fmt::format(", {} parameters, {} FLOPs for a sample",
                                        format_count(count_elements(parameters_of(*built.root))),
                                        format_count(design.graph_for({design.output(built)}).flops()));
  return format_table(rows, "lllrr") +
         fmt::format("\n{}: input {}, output {}{}\n", built.name, input.shape_text(),
                     design.output(built).info().shape_text(), is_compiled_package(*built.root) ? "" : costs);
}

}  // namespace retort::cli
