#include "train/datasets.h"

#include "data/augmentations/mixed_dataset.h"

namespace retort {

std::shared_ptr<Dataset> Datasets::load(const Located<std::string>& name) {
  const std::shared_ptr<Dataset> dataset = require_named(declared_, "dataset", name).value;
  dataset->load();
  return loaded_[name.value] = dataset;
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

DataShape shape_of(const Dataset& dataset) {
  return {example_batch(dataset).at("inputs").sizes().slice(1).vec(), dataset.info().num_classes};
}

}  // namespace retort
