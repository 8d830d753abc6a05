#include "train/config_completion.h"

#include "config/building.h"
#include "config/document.h"
#include "config/merge.h"
#include "data/normalization.h"
#include "train/classes.h"
#include "train/datasets.h"
#include "train/export_layout.h"
#include "train/parent.h"
#include "train/rounds.h"
#include "train/run_config.h"
#include "weights/model_card.h"
#include "weights/run_weights.h"

namespace retort {
namespace {

void place_at(ConfigNode& node, const Location& where) {
  node.where = where;
  for (ConfigNode& child : node.children) {
    place_at(child, where);
  }
}

ConfigNode traits_in(ConfigNode model) {
  std::erase_if(model.children, [](const ConfigNode& key) {
    return key.key != "preprocessing" && key.key != "default_preprocessing" && key.key != "classes";
  });
  return model;
}

ConfigNode merge_preprocessing(const ConfigNode& base, const ConfigNode& changes) {
  return merge(expand_shorthand(base, Preprocessing::kShorthand),
               expand_shorthand(changes, Preprocessing::kShorthand));
}

void set_normalization(ConfigNode& traits, const std::string& key, const Normalization& seen) {
  const ConfigNode values = map_of({{"mean", tree_of(seen.mean)}, {"std", tree_of(seen.deviation)}});
  const ConfigNode* given = traits.find(key);
  traits.set(key, given != nullptr ? merge_preprocessing(*given, values) : values);
}

// Has a model keep the normalisation that it trained with, wherever one of `offered` is another.
void keep_normalization(ConfigNode& traits, const ExperimentConfig& trained, const std::string& model,
                        const std::vector<Normalization>& offered) {
  const ModelInput& input = trained.model(model).value.input;
  Normalization seen =
      normalization_of(*require_named(trained.datasets, "dataset", home_dataset(trained, model)).value);
  seen = seen.mean.empty() ? Normalization{input.defaults.mean, input.defaults.deviation} : seen;
  if (seen.mean.empty() || !input.own.mean.empty()) {
    return;
  }
  for (const Normalization& other : offered) {
    // Data without one may be prepared floats, which only a default leaves alone.
    if (other != seen) {
      set_normalization(traits, other.mean.empty() ? "default_preprocessing" : "preprocessing", seen);
    }
  }
}

// Of a model out of a run or an export, as it was trained.
ConfigNode stored_traits(const WeightsSource& source, const std::vector<Normalization>& offered) {
  const ConfigNode tree = load_run_config(source.path);
  const ConfigNode& models = *tree.find("models");
  const std::vector<std::string> saved =
      is_run_or_checkpoint(source.path) ? saved_models(source.path) : std::vector{models.children.at(0).key};
  const std::string name = source.model.empty() && saved.size() == 1 ? saved.front() : source.model;
  if (models.find(name) == nullptr) {
    return ConfigNode::map();  // Loading the weights will name the mistake.
  }
  ConfigNode traits = traits_in(as_trained(*models.find(name)));
  keep_normalization(traits, read_experiment_config(tree), name, offered);
  return traits;
}

std::vector<Normalization> normalizations_in(const ConfigNode& tree) {
  std::vector<Normalization> found;
  if (const ConfigNode* datasets = tree.find("datasets")) {
    Mistakes().attempt({}, [&] {
      for (const auto& dataset : read_as<NamedList<std::shared_ptr<Dataset>>>(*datasets)) {
        found.push_back(normalization_of(*dataset.value));
      }
    });
  }
  return found;
}

ModelCard card_of(const WeightsSource& source, const std::vector<Normalization>& offered) {
  if (std::error_code ignored; source.is_local() && !fs::exists(source.path, ignored)) {
    throw missing_path(source.path).at(source.where);
  }
  const bool is_stored =
      source.is_local() && (is_run_or_checkpoint(source.path) || ExportLayout{source.path}.exists());
  return is_stored ? ModelCard{.traits = stored_traits(source, offered)} : read_model_card(source);
}

void check_type(const ModelCard& card, const WeightsSource& source) {
  const std::string type = card.architecture.text_of("type");
  if (type.empty()) {
    throw Mistake(source.where,
                  fmt::format("'type' is required, since no config.json says what {} is", source.path),
                  "`retort list model` lists the choices");
  }
  if (!std::ranges::contains(registry().names(Architecture::kKind), type)) {
    throw Mistake(source.where, fmt::format("{} is a '{}', which Retort does not have", source.path, type),
                  "save it from Python for `type: torchscript` or `type: aot_inductor`");
  }
}

void describe_model(ConfigNode& model, const ConfigNode* resumed_model,
                    const std::vector<Normalization>& offered) {
  const ConfigNode* weights = model.find("weights");
  WeightsSource source;
  // Reading the whole config reports a mistake here together with any others.
  if (weights == nullptr || weights->is_null() ||
      !Mistakes().attempt({}, [&] { source = read_as<WeightsSource>(*weights); }) || source.is_random()) {
    return;
  }
  const std::string type = model.text_of("type");
  ConfigNode described = ConfigNode::map();
  try {
    const ModelCard card = card_of(source, offered);
    if (type.empty()) {
      check_type(card, source);
    }
    const bool is_that_type = type.empty() || type == card.architecture.text_of("type");
    described = is_that_type ? merge(card.architecture, card.traits) : card.traits;
  } catch (const std::exception&) {
    // A checkpoint may make the source needless. If a typed model's is missing, loading it will say so.
    if (std::error_code ignored; resumed_model != nullptr) {
      described = type.empty() ? *resumed_model : traits_in(*resumed_model);
    } else if (type.empty() || !source.is_local() || fs::exists(source.path, ignored)) {
      throw;
    }
  }
  // A run goes on as it began.
  if (resumed_model != nullptr && !type.empty() && resumed_model->find("weights") != nullptr) {
    std::erase_if(described.children,
                  [&](const ConfigNode& key) { return resumed_model->find(key.key) == nullptr; });
  }
  place_at(described, source.where);
  for (const ConfigNode& key : described.children) {
    if (const ConfigNode* own = model.find(key.key); own == nullptr) {
      model.set(key.key, key);
    } else if (key.key == "preprocessing") {
      model.set(key.key, merge_preprocessing(key, *own));
    }
  }
}

void describe_models(ConfigNode& tree, const Checkpoint* resumed) {
  ConfigNode* models = tree.find("models");
  if (models == nullptr || !models->is_map()) {
    return;
  }
  const ConfigNode earlier = resumed != nullptr ? *resumed->config().find("models") : ConfigNode::map();
  const std::vector<Normalization> offered = normalizations_in(tree);
  Mistakes mistakes;
  for (ConfigNode& model : models->children) {
    mistakes.attempt(model.where, [&] { describe_model(model, earlier.find(model.key), offered); });
  }
  mistakes.raise();
}

// The model whose whole weights a stage gives this one, if any.
std::string original_of(const StageModelConfig& settings) {
  if (settings.average_of) {
    return settings.average_of->model.value;
  }
  return settings.copy_from && settings.copy_from->modules.empty() ? settings.copy_from->model.value : "";
}

// A copy must see the images as its original does, unless it has wishes of its own or the run began without.
void pass_preprocessing_to_copies(ConfigNode& tree, const Checkpoint* resumed) {
  const std::array keys{"preprocessing", "default_preprocessing"};
  const auto has_any = [&](const ConfigNode& model) {
    return std::ranges::any_of(keys, [&](const char* key) { return model.find(key) != nullptr; });
  };
  ConfigNode* models = tree.find("models");
  if (models == nullptr || std::ranges::none_of(models->children, has_any)) {
    return;
  }
  const ConfigNode earlier = resumed != nullptr ? *resumed->config().find("models") : ConfigNode::map();
  for (const StageConfig& stage : read_experiment_config(tree).stages) {
    for (const auto& [name, settings, where] : stage.models) {
      ConfigNode* copy = models->find(name);
      const ConfigNode* original = models->find(original_of(settings));
      if (copy == nullptr || original == nullptr || has_any(*copy) || !has_any(*original) ||
          (earlier.find(name) != nullptr && !has_any(*earlier.find(name)))) {
        continue;
      }
      ConfigNode completed = expand_shorthand(*copy, "type");
      for (const char* key : keys) {
        if (const ConfigNode* value = original->find(key)) {
          completed.set(key, *value);
        }
      }
      models->set(name, completed);
    }
  }
}

void frame_photos(ConfigNode& tree, const std::string& favoured) {
  const ExperimentConfig config = read_experiment_config(tree);
  Preprocessing chosen;
  const auto area = [](const Shape& size) { return size.empty() ? 0 : size.front() * size.back(); };
  for (const auto& [name, model, where] : config.models) {
    const Preprocessing own = model.preprocessing();
    if (name == favoured && !own.size.empty()) {
      chosen = own;
      break;
    }
    chosen = area(own.size) > area(chosen.size) ? own : chosen;
  }
  for (const auto& [name, dataset, where] : config.datasets) {
    if (!chosen.size.empty() && dataset->lacks_framing()) {
      ConfigNode& entry = *tree.find("datasets")->find(name);
      ConfigNode transforms = chosen.framing();
      place_at(transforms, where);
      if (const ConfigNode* own = entry.find("transforms"); own != nullptr && !own->is_null()) {
        transforms.children.append_range(read_as<std::vector<ConfigNode>>(*own));
      }
      entry.set("transforms", transforms);
    }
  }
}

}  // namespace

ConfigNode complete_config(const ConfigNode& given, const Checkpoint* resumed, const std::string& model) {
  ConfigNode tree = inherit_from_parent(expand_rounds(given), resumed);
  describe_models(tree, resumed);
  pass_preprocessing_to_copies(tree, resumed);
  frame_photos(tree, model);
  check_schedules_by_round(tree);
  return tree;
}

}  // namespace retort
