#include "train/stored_model.h"

#include "config/document.h"
#include "nn/opaque_model.h"
#include "train/export_layout.h"
#include "train/model_building.h"
#include "train/run_config.h"
#include "weights/loading.h"
#include "weights/safetensors.h"

namespace retort {
namespace {

const ConfigNode* find_at(const ConfigNode& root, std::initializer_list<std::string_view> path) {
  const ConfigNode* node = &root;
  for (const std::string_view key : path) {
    node = node != nullptr ? node->find(key) : nullptr;
  }
  return node != nullptr && !node->is_null() ? node : nullptr;
}

std::vector<std::string> model_names(const ExperimentConfig& config) {
  std::vector<std::string> names;
  std::ranges::transform(config.models, std::back_inserter(names), &Named<ModelConfig>::name);
  return names;
}

}  // namespace

ConfigNode design_in_stage(const ConfigNode& tree, const ExperimentConfig& config, const std::string& stage,
                           const std::string& model) {
  const auto stages = read_as<std::vector<ConfigNode>>(*tree.find("stages"));
  const auto last = static_cast<size_t>(&config.stage(stage) - config.stages.data());
  const auto& steps = config.stages[last].settings_of(model).redesign.sequential;
  ConfigNode design = ConfigNode::map();
  if (const ConfigNode* sequential = find_at(stages[last], {"models", model, "sequential"})) {
    design.set("sequential", *sequential);
  }
  ConfigNode adaptations = ConfigNode::map();
  for (size_t index = 0; index <= last; ++index) {
    for (const auto& declared : config.stages[index].settings_of(model).redesign.adaptations) {
      if (index == last || std::ranges::contains(steps, '+' + declared.name, &Located<std::string>::value)) {
        adaptations.set(declared.name,
                        *find_at(stages[index], {"models", model, "adaptations", declared.name}));
      }
    }
  }
  if (!adaptations.children.empty()) {
    design.set("adaptations", adaptations);
  }
  return design;
}

StoredModel::StoredModel(ConfigNode tree)
    : tree_(std::move(tree)), config_(read_experiment_config(tree_)), datasets_(config_) {}

StoredModel StoredModel::from_config(const ConfigNode& tree, const std::string& model,
                                     const std::string& stage) {
  StoredModel stored(tree);
  const std::vector<std::string> names = model_names(stored.config_);
  if (model.empty() && names.size() != 1) {
    throw Mistake(fmt::format("say with --model which is meant: {}", fmt::join(names, ", ")));
  }
  stored.weights_.model = stored.config_.model(model.empty() ? names.front() : model).name;
  stored.take_classes(stored.config_.model(stored.name()).value.standing_classes().names,
                      /*is_binding=*/false);
  if (!stage.empty()) {
    stored.design_ = design_in_stage(tree, stored.config_, stored.config_.stage(stage).name, stored.name());
  }
  return stored;
}

StoredModel StoredModel::from_folder(const fs::path& folder, WeightsChoice choice,
                                     const std::vector<std::string>& overrides) {
  const ConfigNode tree = load_run_config(folder, overrides);
  if (!is_run_or_checkpoint(folder)) {
    const ExportLayout exported{folder};
    if (!exported.exists() || choice.picks_checkpoints() || !choice.stage.empty()) {
      throw Mistake(fmt::format("'{}' has no checkpoints to take those weights from", folder.string()));
    }
    StoredModel stored = from_config(tree, choice.model, {});
    stored.take_classes(stored.class_names_, /*is_binding=*/true);
    stored.weights_.plain = read_safetensors(exported.safetensors());
    stored.design_ = fs::exists(exported.design()) ? load_config(exported.design()) : ConfigNode::map();
    return stored;
  }
  const std::vector<std::string> saved = saved_models(folder);
  choice.model = choice.model.empty() ? choose_model({}, saved) : choice.model;
  StoredModel stored = from_config(tree, choice.model, choice.stage);
  // A model that only taught may have had the data's classes under other names.
  if (const KnownClasses& trained = stored.config_.model(stored.name()).value.trained_classes;
      trained.count > 0 || stored.class_names_.empty()) {
    stored.take_classes(trained.names, /*is_binding=*/true);
  }
  if (std::ranges::contains(saved, choice.model) || choice.picks_checkpoints()) {
    stored.weights_ = read_run_weights(folder, choice);
  } else if (const std::vector<Checkpoint> checkpoints = checkpoints_in(folder); !checkpoints.empty()) {
    const auto inputs = read_as<RunInputs>(checkpoints.back().inputs());
    const auto* loaded = find_named(inputs.models, choice.model);
    stored.fingerprint_ = loaded != nullptr ? loaded->value.fingerprint : "";
  }
  if (choice.stage.empty() && !stored.weights_.redesigned_in.empty()) {
    stored.design_ = design_in_stage(tree, stored.config_, stored.weights_.redesigned_in, choice.model);
  }
  return stored;
}

void StoredModel::take_classes(std::vector<std::string> names, bool is_binding) {
  class_names_ = std::move(names);
  datasets_.prefer_classes(class_names_, is_binding);
}

const StageConfig* StoredModel::stage() const {
  const StageConfig* found = nullptr;
  for (const StageConfig& each : config_.stages) {
    found = each.mentions(name()) ? &each : found;
    if (!sources().empty() && each.name == sources().front().stage) {
      break;
    }
  }
  return found;
}

std::optional<TestConfig> StoredModel::usual_scoring() const {
  const StageConfig* last = stage();
  return last != nullptr && last->validate ? std::optional<TestConfig>(*last->validate) : config_.test;
}

void StoredModel::build(const Located<std::string>& dataset) {
  if (!model_) {
    build(*datasets_.load(dataset));
  }
}

void StoredModel::build(const Dataset& data) {
  if (model_) {
    return;
  }
  const Batch example = example_batch(data);
  model_ = build_model(config_.model(name()), config_, example, &data);
  redesign_ = read_as<Redesign>(design_);
  const Graph graph = output_graph(model_, redesign_, example);  // Makes the adaptations.
  class_names_ = class_names_.empty() ? data.class_names() : class_names_;
  // Only now is it known how many classes a model from a file scores.
  if (const ValueInfo& output = graph.nodes[graph.outputs.front()].info;
      output.axes == "NC" && output.channels() != std::ssize(class_names_)) {
    class_names_.clear();
  }
  load_weights();
}

void StoredModel::load_weights() {
  const Named<ModelConfig>& entry = config_.model(name());
  if (!weights_.plain.empty()) {
    NamedTensors stored = weights_.plain;
    stored.insert(weights_.adaptations.begin(), weights_.adaptations.end());
    const NamedTensors own = model_->full_state();
    // Side branches are kept, but play no part in the output.
    std::erase_if(stored, [&](const auto& tensor) {
      return !own.contains(tensor.first) &&
             (weights_.adaptations.contains(tensor.first) ||
              find_named(redesign_.adaptations, split(tensor.first, '.').front()) != nullptr);
    });
    copy_tensors(stored, own);
    return;
  }
  if (!entry.value.weights && as_opaque(*model_->root) != nullptr && state_of(*model_->adaptations).empty()) {
    return;
  }
  if (!entry.value.weights || !state_of(*model_->adaptations).empty()) {
    throw Mistake(
        entry.where,
        fmt::format("{} has no weights{}", name(), entry.value.weights ? " for its adaptations" : ""),
        "--run DIR takes those that a run trained; `weights: random` says that none are meant");
  }
  const LoadedWeights loaded = load_model_weights(*model_, *entry.value.weights);
  if (!fingerprint_.empty() && loaded.fingerprint != fingerprint_) {
    throw Mistake(entry.value.weights->where,
                  fmt::format("these are not the weights that {} had in the run", name()),
                  "--config scores whatever weights a config names");
  }
}

EvaluationData StoredModel::scoring_data(const TestConfig& scoring) {
  const StageConfig* last = stage();
  return datasets_.for_scoring(scoring,
                               last != nullptr && last->train ? last->train->loading.batch_size : 256);
}

bool StoredModel::has_accuracy(const TestConfig& scoring) {
  build(scoring.dataset);
  return Scorer(name(), scoring_data(scoring)).add_accuracy(model_, redesign_).empty();
}

Scorer StoredModel::scorer_for(const TestConfig& scoring) {
  // A run's config has the sizes that training took from its data, so that data need not be at hand.
  build(weights_.plain.empty() && !config_.stages.empty() ? home_dataset(config_, name()) : scoring.dataset);
  return {name(), scoring_data(scoring)};
}

ScoreRecord StoredModel::score(const TestConfig& scoring, const std::shared_ptr<Guesses>& teacher) {
  Scorer scorer = scorer_for(scoring);
  if (const std::string obstacle = scorer.add_accuracy(model_, redesign_); !obstacle.empty() && !teacher) {
    throw Mistake(fmt::format("{} has no accuracy on '{}': {}", name(), scorer.dataset(), obstacle));
  }
  if (teacher && !scorer.add_agreement(model_, redesign_, teacher)) {
    throw Mistake(fmt::format("{} does not score the same classes as the other model", name()));
  }
  const CheckpointInfo source = sources().empty() ? CheckpointInfo{} : sources().front();
  Score score;
  on_its_device([&](const Execution& execution) { score = scorer.run(execution); });
  return {"validate", {source.stage, source.epoch, source.step}, scorer.dataset(), std::move(score)};
}

std::shared_ptr<Guesses> StoredModel::guesses(const TestConfig& scoring) {
  Scorer scorer = scorer_for(scoring);
  const std::shared_ptr<Guesses> kept = scorer.keep_guesses(model_, redesign_);
  if (!kept) {
    throw Mistake(fmt::format("{} gives no class scores on '{}'", name(), scorer.dataset()));
  }
  on_its_device([&](const Execution& execution) { kept->of(execution); });
  return kept;
}

Graph StoredModel::graph_for(const Dataset& data) {
  build(data);
  return output_graph(model_, redesign_, example_batch(data));
}

void StoredModel::on_its_device(const std::function<void(const Execution&)>& work) const {
  const StageConfig* last = stage();
  const Execution execution = config_.execution(last != nullptr ? last->amp : std::nullopt);
  execution.place(model_->full_state());
  work(execution);
  Execution{}.place(model_->full_state());  // Graphs are recorded on the host.
}

NamedTensors StoredModel::tensors() const {
  NamedTensors tensors = model_->full_state();
  for (const auto& adaptation : redesign_.adaptations) {
    for (const auto& [name, tensor] : strip_prefix(weights_.adaptations, adaptation.name)) {
      tensors.emplace(adaptation.name + '.' + name, tensor);
    }
  }
  return tensors;
}

}  // namespace retort
