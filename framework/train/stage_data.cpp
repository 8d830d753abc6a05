#include "train/stage_data.h"

#include "core/arithmetic.h"
#include "data/augmentations/mixed_dataset.h"
#include "data/normalization.h"
#include "data/paired_dataset.h"
#include "nn/norm_layers.h"

namespace retort {
namespace {

// A model's preprocessing is made for the labelled samples, and must fit the others too.
void check_alike(const Dataset& labelled, const Dataset& unlabelled) {
  const auto shape_of = [](const Dataset& dataset) {
    return example_batch(dataset).at("inputs").sizes().slice(1).vec();
  };
  if (shape_of(labelled) != shape_of(unlabelled)) {
    throw Mistake(fmt::format("its samples have shape {}, but those of the stage's `dataset` have {}",
                              shape_of(unlabelled), shape_of(labelled)));
  }
  if (normalization_of(labelled) != normalization_of(unlabelled)) {
    throw Mistake("it must have the same `normalize` as the stage's `dataset`");
  }
  if (mixes(unlabelled)) {
    throw Mistake("only the stage's `dataset` may have mixup or cutmix");
  }
}

std::shared_ptr<Dataset> with_unlabelled(std::shared_ptr<Dataset> labelled,
                                         std::shared_ptr<Dataset> unlabelled, const Location& where) {
  try {
    check_alike(*labelled, *unlabelled);
    return paired(std::move(labelled), std::move(unlabelled), kUnlabelled);
  } catch (const Mistake& mistake) {
    throw mistake.at(where);
  }
}

}  // namespace

StageData stage_data(const StageConfig& config, Datasets& datasets, int64_t planned_processes,
                     const Execution& execution) {
  const TrainConfig train = config.train.value_or(TrainConfig{});
  StageData data{train.dataset.value, nullptr, train.loading.batch_size, train.loading};
  data.loading.batch_size *= planned_processes;
  data.loading.device = execution.device;
  // Fewer processes keep to the planned shares, unless BatchNorm has to see the whole batch at once.
  const ProcessGroup& group = execution.group;
  const int64_t parts = std::max(group.size(), execution.syncs_batch_norm ? 1 : planned_processes);
  const auto [first, count] = Share{group.rank(), group.size()}.of(parts);
  data.loading.share = {first, parts, count};
  std::shared_ptr<Dataset> drawn = datasets.load(train.dataset);
  data.labelled = drawn;
  if (train.unlabelled) {
    data.unlabelled_name = train.unlabelled->value;
    const std::shared_ptr<Dataset> unlabelled = datasets.load_inputs(*train.unlabelled);
    data.unlabelled = unlabelled;
    drawn = with_unlabelled(drawn, unlabelled, train.unlabelled->where);
  }
  data.dataset = with_mixing(drawn, count);
  data.batches_per_step = config.grad_accum_step;
  try {
    data.batches_per_epoch = Loader(data.dataset, data.loading, RandomKey()).batches_per_epoch();
  } catch (const Mistake& mistake) {
    throw mistake.at(train.dataset.where);
  }
  return data;
}

Horizon stage_length(const StageConfig& config, const StageData& data) {
  const int64_t steps_per_epoch = divide_up(data.batches_per_epoch, data.batches_per_step);
  const int64_t steps = config.steps.value_or(config.epochs.value_or(0) * steps_per_epoch);
  return {divide_up(steps, steps_per_epoch), steps, config.steps.has_value(), steps_per_epoch};
}

void check_batch_statistics(const StageConfig& config, const Stage& stage) {
  const StageData& data = stage.data;
  const int64_t size = data.loading.batch_size;
  const int64_t last = data.loading.drop_last ? size : (data.dataset->info().size - 1) % size + 1;
  const int64_t parts = stage.execution.syncs_batch_norm ? 1 : data.passes_in_group();
  if (last >= 2 * parts) {
    return;
  }
  for (const Node& node : stage.roles.graph.nodes) {
    if (node.training && node.layer_as<BatchNorm>() != nullptr &&
        c10::multiply_integers(node.info.shape.begin() + 2, node.info.shape.end()) == 1) {
      throw Mistake(config.where,
                    fmt::format("{} cannot train on a batch of one sample, which each epoch has", node.name),
                    size >= 2 * parts ? "set `drop_last: true`, or change batch_size" : "raise batch_size");
    }
  }
}

void check_no_leak(const StageData& data, const TestConfig& scoring, Datasets& datasets) {
  const Dataset& unmixed = *datasets.loaded().at(data.name);
  if (const int64_t leaked = datasets.load(scoring.dataset)->leaked_into(unmixed); leaked > 0) {
    throw Mistake(scoring.dataset.where,
                  fmt::format("{} of the samples that '{}' holds out are also in '{}', which is trained on",
                              leaked, scoring.dataset.value, data.name),
                  "give both the same `holdout` size and seed, one with `use: rest`");
  }
}

}  // namespace retort
