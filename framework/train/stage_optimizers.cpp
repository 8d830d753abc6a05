#include "train/stage_optimizers.h"

#include "train/experiment_config.h"
#include "train/learners.h"
#include "weights/tensor_names.h"

namespace retort {
namespace {

// By a model's or module's name, instance(Type), one parameter's name, or losses.<term>.
NamedTensors select_parameters(const Located<std::string>& name, const Models& models,
                               const Objective& objective) {
  const auto [head, path] = split_model_name(name.value);
  if (head == "losses") {
    return path.empty() ? objective.parameters()
                        : require_named(objective.losses(), "loss", {path, name.where}).value->parameters();
  }
  const Model& model = require_model(models, head, name.where);
  NamedTensors all = model.full_parameters();
  if (path.empty()) {
    return all;
  }
  if (all.contains(path)) {
    return {{path, all.at(path)}};
  }
  NamedTensors selected;
  for (const PlacedModule& placed : model.select(path, name.where)) {
    insert_with_prefix(selected, placed.path, parameters_of(*placed.module));
  }
  return selected;
}

std::vector<std::string> only_in(const Stage& stage, const Stage& other) {
  TensorSet shared;
  for (const TrainableTensor& trainable : other.roles.trainable) {
    shared.insert(trainable.tensor);
  }
  std::vector<std::string> names;
  for (const TrainableTensor& trainable : stage.roles.trainable) {
    if (!shared.contains(trainable.tensor)) {
      names.push_back(trainable.name);
    }
  }
  return names;
}

void check_same_trainable(const Stage& stage, const Stage& previous, const Location& where) {
  const std::vector<std::string> added = only_in(stage, previous);
  const std::vector<std::string> dropped = only_in(previous, stage);
  if (!added.empty() || !dropped.empty()) {
    throw Mistake(
        where,
        fmt::format("{}: it does not train what '{}' did",
                    stage.rounds_done > 0 ? "a round needs its own `optimizer`, without `keep_optimizer`"
                                          : "this stage needs its own `optimizer`",
                    previous.name),
        added.empty() ? "no longer trained: " + list_some(dropped) : "in no optimizer: " + list_some(added));
  }
}

void check_separate_losses(const Stage& stage) {
  for (const ParameterGroup& group : stage.optimizers->groups()) {
    for (const Located<std::string>& name : group.rule().separate_losses()) {
      require_named(stage.objective->losses(), fmt::format("loss in stage '{}' called", stage.name), name);
    }
  }
}

}  // namespace

Horizon schedule_horizon(std::span<const StageConfig> configs, std::span<const Stage> stages) {
  Horizon horizon = stages.front().length;
  for (size_t index = 1;
       index < stages.size() && configs[index].optimizers.empty() && !configs[index].scheduler; ++index) {
    const Horizon& more = stages[index].length;
    horizon.epochs += more.epochs;
    horizon.steps += more.steps;
    horizon.steps_per_epoch = horizon.steps_per_epoch == more.steps_per_epoch ? more.steps_per_epoch : 0;
  }
  return horizon;
}

void attach_optimizers(Stage& stage, const Stage* previous, const StageConfig& config, const Models& models,
                       Horizon horizon) {
  if (!config.optimizers.empty()) {
    const ParameterSelector select = [&](const Located<std::string>& name) {
      Tensors tensors;
      for (const auto& [path, tensor] : select_parameters(name, models, *stage.objective)) {
        tensors.push_back(tensor);
      }
      return tensors;
    };
    stage.optimizers = std::make_shared<OptimizerSet>(
        OptimizerPlan{config.optimizers, config.scheduler, stage.roles.trainable, select, horizon,
                      stage.data.planned_processes(), config.where});
    check_separate_losses(stage);
  } else if (previous != nullptr && previous->optimizers) {
    check_same_trainable(stage, *previous, config.where);
    stage.optimizers = previous->optimizers;
    check_separate_losses(stage);
    if (!config.scheduler) {
      stage.optimizers_plan = fmt::format("as '{}' leaves it, with its state and schedule\n", previous->name);
      return;
    }
    if (!stage.optimizers->reschedule(config.scheduler, horizon)) {
      throw Mistake(config.scheduler->where,
                    "every group of the inherited optimizer has a scheduler of its own",
                    "give this stage its own `optimizer`");
    }
  } else {
    return;  // The stage before has a mistake, which is reported.
  }
  stage.schedules = {config.scheduler, horizon};
  stage.optimizers_plan = stage.optimizers->describe() + describe_learners(stage);
}

}  // namespace retort
