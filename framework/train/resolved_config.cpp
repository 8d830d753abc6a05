#include "train/resolved_config.h"

#include "config/building.h"
#include "config/document.h"
#include "core/log.h"

namespace retort {
namespace {

constexpr size_t kIndentation = 8;

void make_absolute(ConfigNode& path) {
  path.text = fs::absolute(expand_path(path.text)).lexically_normal().string();
}

// Shorthands are spelt out, so that both spellings compare as equal.
ConfigNode& spell_out(ConfigNode& node, std::string_view shorthand) {
  const std::string key = node.key;
  node = expand_shorthand(node, shorthand);
  node.key = key;
  return node;
}

}  // namespace

bool is_path_key(const Dataset& dataset, std::string_view key) {
  const std::shared_ptr<Component> blank = registry().find(Dataset::kKind, dataset.type).create();
  return std::ranges::any_of(describe_keys([&](Keys& keys) { blank->declare(keys); }),
                             [&](const KeyInfo& info) { return info.name == key && info.type == "path"; });
}

ConfigNode resolve_config(ConfigNode tree, const ExperimentConfig& config) {
  tree.set("seed", tree_of(config.seed));
  tree.erase("processes");
  if (config.processes > 1) {
    tree.set("processes", tree_of(config.processes));
  }
  if (!config.output.empty()) {
    make_absolute(*tree.find("output"));
  }
  if (config.teacher_store.has_own_path()) {
    make_absolute(*tree.find("teacher_store")->find("path"));
  } else if (config.teacher_store.is_on_disk()) {
    tree.find("teacher_store")->erase("path");
  }
  for (const auto& [name, dataset, where] : config.datasets) {
    for (ConfigNode& entry : tree.find("datasets")->find(name)->children) {
      if (entry.is_scalar() && is_path_key(*dataset, entry.key)) {
        make_absolute(entry);
      }
    }
  }
  for (const auto& [name, model, where] : config.models) {
    ConfigNode& entry = spell_out(*tree.find("models")->find(name), "type");
    if (ConfigNode* file = entry.find("path"); file != nullptr && file->is_scalar()) {
      make_absolute(*file);
    }
    if (model.weights && model.weights->is_local()) {
      make_absolute(*spell_out(*entry.find("weights"), WeightsSource::kShorthand).find("path"));
    }
  }
  if (ConfigNode* stages = tree.find("stages"); stages != nullptr && !config.stages.empty()) {
    if (stages->is_map()) {
      stages->children = {*stages};
      stages->kind = ConfigNode::Kind::kList;
    }
    for (size_t index = 0; index < config.stages.size(); ++index) {
      stages->children[index].set("name", tree_of(config.stages[index].name));
    }
  }
  assign_paths(tree);
  return tree;
}

void record_inferred_keys(ConfigNode& resolved, const Named<ModelConfig>& model, const ConfigNode& before) {
  const ConfigNode after = resolved_keys(*model.value.architecture);
  for (ConfigNode key : after.children) {
    if (before.find(key.key) == nullptr) {
      key.where = model.where;
      resolved.find("models")->find(model.name)->set(key.key, key);
    }
  }
}

void record_class_names(ConfigNode& resolved, const Models& models) {
  size_t names = 0;
  size_t bytes = 0;
  // Students are what users keep, and they usually come last.
  for (const auto& model : models | std::views::reverse) {
    ConfigNode& entry = *resolved.find("models")->find(model->name);
    ConfigNode classes = tree_of(model->class_names);
    names += model->class_names.size();
    bytes += to_yaml(classes).size() + model->class_names.size() * kIndentation;
    entry.erase("classes");
    if (names > kConfigValueLimit / 2 || bytes > kConfigByteLimit * 3 / 4) {
      log_warning(fmt::format("the run cannot keep so many names of classes, and {} has none", model->name));
    } else if (!model->class_names.empty()) {
      classes.where = entry.where;
      entry.set("classes", classes);
    }
  }
}

}  // namespace retort
