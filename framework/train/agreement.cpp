#include "train/agreement.h"

#include "config/building.h"
#include "config/differences.h"
#include "config/yaml.h"
#include "train/resolved_config.h"

namespace retort {
namespace {

// Machines may keep their files in different places, since the content is compared.
ConfigNode essentials(const Experiment& experiment, const Checkpoint* start) {
  ConfigNode tree = experiment.resolved;
  tree.erase("output");
  if (experiment.config.teacher_store.has_own_path()) {
    tree.find("teacher_store")->set("path", tree_of("a folder"));
  }
  tree.set("device", tree_of(experiment.stages.front().execution.device.is_cpu() ? "cpu" : "gpu"));
  for (const auto& entry : experiment.config.datasets) {
    std::erase_if(tree.find("datasets")->find(entry.name)->children,
                  [&](const ConfigNode& key) { return is_path_key(*entry.value, key.key); });
  }
  for (ConfigNode& model : tree.find("models")->children) {
    model.erase("weights");
  }
  tree.set("content", experiment.inputs.tree());
  tree.set("checkpoint_written", tree_of(start != nullptr ? start->info().time : "never"));
  return tree;
}

}  // namespace

void check_agreement(const Experiment& experiment, const Checkpoint* start) {
  const ProcessGroup& group = experiment.config.group;
  if (group.size() == 1) {
    return;
  }
  const std::string own = to_yaml(essentials(experiment, start));
  std::string faults;
  for (const Difference& change : differences(parse_yaml(group.broadcast(own), ""), parse_yaml(own, ""))) {
    faults += fmt::format("\n  {} is {} there, and {} here", change.path, change.before, change.after);
  }
  if (!faults.empty()) {
    throw Mistake("this process would not run the same experiment as rank 0:" + faults);
  }
}

}  // namespace retort
