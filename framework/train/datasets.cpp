#include "train/datasets.h"

#include "data/augmentations/mixed_dataset.h"
#include "train/classes.h"

namespace retort {

Datasets::Datasets(const ExperimentConfig& config) : declared_(config.datasets) {
  for (const ModelConfig* model : by_seniority(config)) {
    known_orders_.push_back(model->standing_classes().names);
  }
  for (const StageConfig& stage : config.stages) {
    if (stage.train && stage.validate) {
      training_data_.emplace(stage.validate->dataset.value, stage.train->dataset);
    }
  }
  for (const StageConfig& stage : config.stages | std::views::reverse) {
    for (const auto& entry : declared_) {
      training_data_.emplace(entry.name, stage.train.value_or(TrainConfig{}).dataset);
    }
  }
  for (const StageConfig& stage : config.stages) {
    training_data_.erase(stage.train.value_or(TrainConfig{}).dataset.value);
  }
}

void Datasets::prefer_classes(const std::vector<std::string>& names, bool is_binding) {
  preferred_order_ = names;
  is_preference_binding_ = is_binding && !names.empty();
}

std::shared_ptr<Dataset> Datasets::load(const Located<std::string>& name) {
  const std::shared_ptr<Dataset> dataset = require_named(declared_, "dataset", name).value;
  if (!loaded_.contains(name.value)) {
    dataset->load();
    try {
      number_classes(name.value, *dataset);
    } catch (const Mistake& mistake) {
      throw mistake.at(dataset->where);
    }
  }
  return loaded_[name.value] = dataset;
}

void Datasets::number_classes(const std::string& name, Dataset& dataset) {
  const std::vector<std::string> own = dataset.class_names();
  if (own.empty()) {
    return;
  }
  const auto follow = [&](const std::vector<std::string>& order, bool is_binding) {
    const std::optional<std::vector<std::string>> fitting = order_with(order, own);
    if (fitting || is_binding) {
      dataset.number_classes_as(fitting.value_or(order));
    }
    return fitting.has_value();
  };
  if (follow(preferred_order_, is_preference_binding_)) {
    return;
  }
  if (const auto training = training_data_.find(name); training != training_data_.end()) {
    if (const std::vector<std::string> order = load(training->second)->class_names();
        follow(order, !order.empty())) {
      return;
    }
  }
  if (std::ranges::none_of(known_orders_, [&](const auto& order) { return follow(order, false); })) {
    known_orders_.push_back(own);
  }
}

EvaluationData Datasets::for_scoring(const TestConfig& config, int64_t default_batch_size) {
  if (mixes(*load(config.dataset))) {
    throw Mistake(
        config.dataset.where,
        fmt::format("'{}' mixes its images and labels, so nothing can be scored on it", config.dataset.value),
        "name a dataset without mixup and cutmix");
  }
  return {.name = config.dataset.value,
          .dataset = load(config.dataset),
          .batch_size = config.batch_size.value_or(default_batch_size),
          .workers = config.workers,
          .has_own_batch_size = config.batch_size.has_value()};
}

Located<std::string> home_dataset(const ExperimentConfig& config, const std::string& model) {
  if (!config.stages.empty()) {
    const auto first =
        std::ranges::find_if(config.stages, [&](const StageConfig& stage) { return stage.mentions(model); });
    return (first != config.stages.end() ? *first : config.stages.front())
        .train.value_or(TrainConfig{})
        .dataset;
  }
  if (config.datasets.empty()) {
    throw Mistake(config.where, fmt::format("there is no dataset to give {} the shape of its input", model));
  }
  return {config.datasets.front().name, config.datasets.front().where};
}

}  // namespace retort
