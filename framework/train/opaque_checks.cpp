#include "train/opaque_checks.h"

#include "nn/opaque_layers.h"

namespace retort {
namespace {

bool has_running_statistics(const Node& node) {
  return std::ranges::any_of(node.layer->own_buffers() | std::views::keys,
                             [](const std::string& name) { return name.ends_with("running_var"); });
}

void check_opaque_node(const Node& node, const Execution& execution) {
  const OpaqueModel& model = node.layer_as<OpaqueRun>()->model();
  const OpaqueModel::Traits& traits = model.traits();
  const std::string name = split_model_name(node.name).first;
  if (node.training && traits.has_fixed_mode) {
    throw Mistake(fmt::format("{} cannot have live statistics: its file fixes it in eval mode", name));
  }
  if (!node.training && !model.unsteadiness().empty()) {
    throw Mistake(fmt::format("{} cannot be frozen: even in eval mode {}", name, model.unsteadiness()),
                  "have its code follow `self.training`, as in F.dropout(x, p, self.training)");
  }
  if (traits.only_device && traits.only_device != execution.device.type()) {
    const std::string own = c10::DeviceTypeName(*traits.only_device, /*lower_case=*/true);
    throw Mistake(
        fmt::format("{} was compiled for the device '{}', but this run computes on another", name, own),
        fmt::format("set `device: {}`, or compile it on the run's device", own));
  }
  if (node.training && execution.syncs_batch_norm && has_running_statistics(node)) {
    throw Mistake(fmt::format("`sync_batch_norm` cannot reach inside {}, which comes from a file", name));
  }
}

}  // namespace

void check_opaque_models(const StageConfig& config, const Stage& stage) {
  Mistakes mistakes;
  for (const Node& node : opaque_nodes(stage.roles.graph)) {
    mistakes.attempt(config.where, [&] { check_opaque_node(node, stage.execution); });
  }
  mistakes.raise();
}

}  // namespace retort
