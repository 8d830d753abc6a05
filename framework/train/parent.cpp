#include "train/parent.h"

#include "config/building.h"
#include "config/document.h"
#include "config/merge.h"
#include "train/classes.h"
#include "train/export_layout.h"
#include "train/run_config.h"
#include "weights/run_weights.h"

namespace retort {
namespace {

ConfigNode models_in(const ConfigNode& tree) {
  const ConfigNode* models = tree.find("models");
  return models != nullptr && !models->is_null() ? *models : ConfigNode::map();
}

ConfigNode weights_from(const ParentConfig& parent, const std::string& model) {
  const fs::path& folder = parent.experiment.value;
  ConfigNode weights = map_of({{"path", tree_of(folder.string())}});
  if (is_run_or_checkpoint(folder)) {
    weights.set("model", tree_of(model));
  }
  if (!parent.which.empty()) {
    weights.set("which", tree_of(parent.which));
  }
  if (parent.average > 1) {
    weights.set("average", tree_of(parent.average));
  }
  weights.where = parent.experiment.where;
  for (ConfigNode& key : weights.children) {
    key.where = weights.where;
  }
  return weights;
}

ConfigNode inherit_model(const ConfigNode& theirs, const ConfigNode* ours,
                         const std::optional<ConfigNode>& weights) {
  ConfigNode model = ours != nullptr ? merge(theirs, expand_shorthand(*ours, "type")) : theirs;
  const ConfigNode* own = ours != nullptr ? ours->find("weights") : nullptr;
  if (own != nullptr && (!own->is_map() || own->find("path") != nullptr)) {
    model.set("weights", *own);
  } else if (weights) {
    model.set("weights", own != nullptr ? merge(*weights, *own) : *weights);
  }
  return model;
}

ConfigNode inherit_models(const ParentConfig& parent, ConfigNode models) {
  const fs::path& folder = parent.experiment.value;
  const ConfigNode theirs = models_in(load_run_config(folder));
  std::vector<std::string> names;
  std::ranges::transform(theirs.children, std::back_inserter(names), &ConfigNode::key);
  const std::vector<std::string> saved = is_run_or_checkpoint(folder) ? saved_models(folder) : names;

  NamedList<std::string> wanted = parent.models;
  if (wanted.empty()) {
    for (const std::string& name : names) {
      wanted.push_back({name, name, parent.experiment.where});
    }
  }
  for (const auto& [name, source, where] : wanted) {
    if (!std::ranges::contains(names, source)) {
      throw Mistake(where, fmt::format("the parent has no model '{}'", source), suggest(source, names));
    }
    const auto weights =
        std::ranges::contains(saved, source) ? std::optional(weights_from(parent, source)) : std::nullopt;
    models.set(name, inherit_model(as_trained(*theirs.find(source)), models.find(name), weights));
  }
  return models;
}

}  // namespace

ConfigNode inherit_from_parent(ConfigNode tree, const Checkpoint* resumed) {
  const ConfigNode* node = tree.find("parent");
  if (node == nullptr || node->is_null()) {
    return tree;
  }
  const auto parent = read_as<ParentConfig>(*node);
  tree.erase("parent");
  try {
    const bool is_gone = resumed != nullptr && !is_run_or_checkpoint(parent.experiment.value) &&
                         !ExportLayout{parent.experiment.value}.exists();
    tree.set("models", is_gone ? merge(models_in(resumed->config()), models_in(tree))
                               : inherit_models(parent, models_in(tree)));
  } catch (const Mistake& mistake) {
    throw mistake.at(parent.experiment.where);
  }
  assign_paths(tree);
  return tree;
}

}  // namespace retort
