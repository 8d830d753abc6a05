#include "train/experiment.h"

#include "config/differences.h"
#include "core/hash.h"
#include "nn/opaque_model.h"
#include "train/classes.h"
#include "train/global_batch.h"
#include "train/model_building.h"
#include "train/resolved_config.h"
#include "train/trained_classes.h"
#include "weights/loading.h"
#include "weights/run_weights.h"

namespace retort {
namespace {

void load_datasets(const ExperimentConfig& config, Datasets& datasets) {
  Mistakes mistakes;
  const auto load = [&](const auto& user) {
    if (user) {
      mistakes.attempt(user->dataset.where, [&] { datasets.load(user->dataset); });
    }
  };
  for (const StageConfig& stage : config.stages) {
    load(stage.train);
    load(stage.validate);
    if (stage.train && stage.train->unlabelled) {
      mistakes.attempt(stage.train->unlabelled->where,
                       [&] { datasets.load_inputs(*stage.train->unlabelled); });
    }
  }
  load(config.test);
  mistakes.raise();
}

void build_models(Experiment& experiment, Datasets& datasets) {
  const ExperimentConfig& config = experiment.config;
  Mistakes mistakes;
  experiment.models.resize(config.models.size());
  for (const auto* entry : by_seniority(config)) {
    mistakes.attempt(entry->where, [&] {
      const ConfigNode given = resolved_keys(*entry->value.architecture);
      const std::shared_ptr<Dataset> data = datasets.load(home_dataset(config, entry->name));
      experiment.models[entry - config.models.data()] =
          build_model(*entry, config, example_batch(*data), data.get());
      record_inferred_keys(experiment.resolved, *entry, given);
    });
  }
  mistakes.raise();
}

// Whether a model is defined as it was. Weights that are no longer anywhere count as the same if their name
// is.
bool is_defined_alike(const std::string& model, const ConfigNode& before, const ConfigNode& after) {
  const ConfigNode& was = *before.find("models")->find(model);
  const ConfigNode& is = *after.find("models")->find(model);
  return std::ranges::all_of(differences(was, is), [&](const Difference& change) {
    if (change.path.starts_with("trained_classes")) {
      return true;
    }
    if (change.path != "weights.path" || !change.is_replaced) {
      return false;
    }
    const fs::path path = is.find("weights")->text_of("path");
    return !fs::exists(path) && path.filename() == fs::path(was.find("weights")->text_of("path")).filename();
  });
}

// The saved models whose definition stands. The checkpoint has all that their `weights` would give.
std::vector<std::string> models_as_saved(const Experiment& experiment, const Checkpoint& checkpoint) {
  std::vector<std::string> models = checkpoint.info().models;
  const ConfigNode saved = checkpoint.config();
  std::erase_if(models, [&](const std::string& model) {
    return find_model(experiment.models, model) == nullptr ||
           !is_defined_alike(model, saved, experiment.resolved);
  });
  return models;
}

Provenance load_models(Experiment& experiment, const Checkpoint* resumed, Mistakes& mistakes) {
  Provenance provenance;
  const RunInputs earlier = resumed != nullptr ? read_as<RunInputs>(resumed->inputs()) : RunInputs{};
  for (const auto& entry : experiment.config.models) {
    const std::optional<WeightsSource>& source = entry.value.weights;
    Model& model = require_model(experiment.models, entry.name);
    NamedTensors state = state_of(*model.root);
    if (as_opaque(*model.root) != nullptr) {
      provenance.meaningful.insert(state);
    }
    if (!source) {
      continue;
    }
    LoadedWeights loaded;
    if (std::ranges::contains(experiment.restored_models, entry.name)) {
      loaded = find_named(earlier.models, entry.name)->value;
    } else {
      mistakes.attempt(source->where,
                       [&] { loaded = load_model_weights(model, *source, head_of(model, entry.value)); });
    }
    for (const std::string& name : loaded.unloaded) {
      state.erase(name);
    }
    provenance.meaningful.insert(state);
    experiment.inputs.models.push_back({entry.name, loaded, source->where});
  }
  return provenance;
}

bool is_declared_by(const ExperimentConfig& config, const std::string& last_stage, const std::string& model,
                    const std::string& adaptation) {
  return std::any_of(config.stages.data(), &config.stage(last_stage) + 1, [&](const StageConfig& stage) {
    return find_named(stage.settings_of(model).redesign.adaptations, adaptation) != nullptr;
  });
}

}  // namespace

Experiment assemble_experiment(const ConfigNode& tree, const Checkpoint* resumed, const ProcessGroup& group) {
  Experiment experiment{read_experiment_config(tree)};
  experiment.config.group = group;
  if (const ConfigNode* given = tree.find("processes"); given == nullptr || given->is_null()) {
    experiment.config.processes = planned_processes(experiment.config, resumed);
  }
  const ExperimentConfig& config = experiment.config;
  if (config.stages.empty()) {
    throw Mistake(config.where, "there are no `stages` to train");
  }
  experiment.resolved = resolve_config(tree, config);
  Datasets datasets(config);
  load_datasets(config, datasets);
  build_models(experiment, datasets);
  if (resumed != nullptr) {
    experiment.restored_models = models_as_saved(experiment, *resumed);
  }

  Mistakes mistakes;
  const Provenance provenance = load_models(experiment, resumed, mistakes);
  mistakes.attempt(config.where, [&] {
    AssembledStages assembled = assemble_stages(config, datasets, experiment.models, provenance, mistakes);
    experiment.stages = std::move(assembled.stages);
    experiment.outcomes = std::move(assembled.outcomes);
  });
  mistakes.raise();
  record_inferred_sizes(experiment.resolved, config);
  record_classes(experiment.resolved, config, trace_trained_classes(config, experiment.stages, datasets));

  for (const auto& [name, dataset] : datasets.loaded()) {
    experiment.inputs.datasets.push_back({name, hash_text(dataset->fingerprint()), dataset->where});
  }
  for (const auto& model : experiment.models) {
    config.execution().place(model->full_state());
    if (std::ranges::contains(experiment.stages.back().changed, model->name) ||
        std::ranges::contains(experiment.restored_models, model->name)) {
      experiment.saved_models.push_back(model->name);
    }
  }
  for (const Stage& stage : experiment.stages) {
    stage.execution.place(stage.objective->state());
  }
  return experiment;
}

NamedTensors model_state(const Experiment& experiment) {
  NamedTensors state;
  for (const std::string& name : experiment.saved_models) {
    const Model& model = *find_model(experiment.models, name);
    insert_with_prefix(state, weights_prefix(name), state_of(*model.root));
    insert_with_prefix(state, adaptations_prefix(name), state_of(*model.adaptations));
  }
  return state;
}

void restore_models(Experiment& experiment, const Checkpoint& checkpoint, const NamedTensors& state) {
  for (const std::string& name : checkpoint.info().models) {
    // Any other has not changed yet, and stands as it was loaded or drawn.
    if (!std::ranges::contains(experiment.restored_models, name) &&
        !std::ranges::contains(checkpoint.info().changed, name)) {
      continue;
    }
    const Model& model = *find_model(experiment.models, name);
    copy_tensors(strip_prefix(state, weights_prefix(name)), state_of(*model.root));
    const NamedTensors adaptations = strip_prefix(state, adaptations_prefix(name));
    for (const auto& [adaptation, module] : model.adaptations->children()) {
      // One that a later stage brings is as it was drawn, and a fork may have redefined it.
      if (is_declared_by(experiment.config, checkpoint.info().stage, name, adaptation)) {
        copy_tensors(strip_prefix(adaptations, adaptation), state_of(*module));
      }
    }
  }
}

}  // namespace retort
