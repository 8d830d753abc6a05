#include "train/datasets.h"

#include "core/log.h"
#include "data/augmentations/mixed_dataset.h"
#include "train/classes.h"

namespace retort {

Datasets::Datasets(const ExperimentConfig& config) : declared_(config.datasets) {
  for (const auto* model : by_seniority(config)) {
    known_orders_.push_back(model->value.standing_classes().names);
  }
  for (const StageConfig& stage : config.stages) {
    if (stage.train && stage.validate) {
      training_data_.emplace(stage.validate->dataset.value, stage.train->dataset);
    }
  }
  if (!config.stages.empty()) {
    for (const auto& entry : declared_) {
      training_data_.emplace(entry.name, config.stages.back().train.value_or(TrainConfig{}).dataset);
    }
  }
  for (const StageConfig& stage : config.stages) {
    training_data_.erase(stage.train.value_or(TrainConfig{}).dataset.value);
  }
}

void Datasets::prefer_classes(const std::vector<std::string>& names, bool is_binding) {
  preferred_order_ = names;
  is_preference_binding_ = is_binding;
}

std::shared_ptr<Dataset> Datasets::load_inputs(const Located<std::string>& name) {
  const std::shared_ptr<Dataset> dataset = require_named(declared_, "dataset", name).value;
  dataset->load();
  return loaded_[name.value] = dataset;
}

std::shared_ptr<Dataset> Datasets::load(const Located<std::string>& name) {
  const std::shared_ptr<Dataset> dataset = load_inputs(name);
  if (!numbered_.contains(name.value)) {
    try {
      number_classes(name.value, *dataset);
    } catch (const Mistake& mistake) {
      throw mistake.at(dataset->where);
    }
    numbered_.insert(name.value);
  }
  return dataset;
}

void Datasets::number_classes(const std::string& name, Dataset& dataset) {
  const ClassNames own = dataset.class_names();
  const auto follow = [&](const ClassNames& order, bool is_binding) {
    const std::optional<ClassNames> fitting = order.empty() ? std::nullopt : order_with(order, own);
    if (fitting || (is_binding && !order.empty())) {
      dataset.number_classes_as(fitting.value_or(order));
    }
    return fitting.has_value();
  };
  if ((is_preference_binding_ || !own.empty()) && follow(preferred_order_, is_preference_binding_)) {
    return;
  }
  // The numbers in a table of files may be the names of training's folders.
  const auto found = training_data_.find(name);
  const bool may_have_names = !own.empty() || (dataset.is_slow() && !is_preference_binding_);
  const std::shared_ptr<Dataset> training =
      found != training_data_.end() && may_have_names ? load(found->second) : nullptr;
  if ((training && follow(training->class_names(), true)) || own.empty() ||
      std::ranges::any_of(known_orders_, [&](const ClassNames& known) { return follow(known, false); })) {
    return;
  }
  if (!training) {
    if (in_lower_case(own).size() < own.size()) {
      log_warning(fmt::format("'{}' has classes whose names differ only in letter case", name));
    }
    known_orders_.push_back(own);
  } else if (const auto order = order_by_value(own, training->info().num_classes.value_or(0))) {
    follow(*order, true);
  } else if (const auto named = std::ranges::find_if(known_orders_, std::ranges::size);
             named != known_orders_.end() && !may_be_synonyms(*named, own)) {
    follow(*named, true);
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
