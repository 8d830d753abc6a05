#include "train/resolved_config.h"

#include "config/building.h"
#include "config/document.h"
#include "core/log.h"

namespace retort {
namespace {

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

void record_inferred_sizes(ConfigNode& resolved, const ExperimentConfig& config) {
  for (auto&& [stage, entry] : std::views::zip(config.stages, resolved.find("stages")->children)) {
    for (const auto& model : stage.models) {
      for (const auto& [name, adaptation, where] : model.value.redesign.adaptations) {
        ConfigNode& declared = *entry.find("models")->find(model.name)->find("adaptations")->find(name);
        for (ConfigNode key :
             adaptation->like ? resolved_keys(*adaptation).children : std::vector<ConfigNode>{}) {
          if (std::ranges::contains(adaptation->size_keys(), key.key)) {
            key.where = where;
            declared.set(key.key, key);
          }
        }
      }
    }
  }
}

void record_classes(ConfigNode& resolved, const ExperimentConfig& config,
                    const std::map<std::string, KnownClasses>& trained) {
  ConfigNode& models = *resolved.find("models");
  for (const auto& [name, model, where] : config.models) {
    ConfigNode& entry = *models.find(name);
    entry.erase("trained_classes");
    if (const auto found = trained.find(name);
        found != trained.end() && (!found->second.names.empty() || model.classes.count > 0)) {
      const auto& [names, count] = found->second;
      entry.set("trained_classes", names.empty() ? tree_of(count) : tree_of(names)).where = where;
    }
  }
  size_t names = 0;
  size_t bytes = 0;
  // Trained students are what users keep, and they usually come last.
  for (const char* key : {"trained_classes", "classes"}) {
    for (ConfigNode& entry : models.children | std::views::reverse) {
      if (const ConfigNode* classes = entry.find(key); classes != nullptr && classes->is_list()) {
        names += classes->children.size();
        bytes += to_yaml(*classes).size();
        if (names > kConfigValueLimit / 2 || bytes > kConfigByteLimit * 3 / 4) {
          log_warning(fmt::format("the run has no room for the names of {}'s classes", entry.key));
          entry.set(key, tree_of(classes->children.size()));
        }
      }
    }
  }
}

}  // namespace retort
