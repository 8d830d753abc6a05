#pragma once

#include "optim/optimizer_set.h"
#include "train/roles.h"
#include "train/scorer.h"
#include "train/stage_start.h"
#include "train/store/teacher_plan.h"

namespace retort {

// A stage's data, and how it is cut into steps.
struct StageData {
  std::string name;
  std::shared_ptr<const Dataset> dataset;
  // As configured: the size of a process's batch, which scoring takes over.
  int64_t batch_size = 1;
  // For this process's share of the global batch. One that stands in for several runs each part as a pass.
  LoaderOptions loading = {};
  int64_t batches_per_step = 1;
  int64_t batches_per_epoch = 1;
  // What `dataset` is made of. The second is null unless the stage draws from two.
  std::shared_ptr<const Dataset> labelled = {};
  std::shared_ptr<const Dataset> unlabelled = {};
  std::string unlabelled_name = {};

  std::array<std::string, 2> names() const { return {name, unlabelled_name}; }
  int64_t planned_processes() const { return loading.batch_size / batch_size; }
  int64_t passes_in_group() const { return loading.share.parts; }
};

struct Validation {
  // One for each model that trains, or none.
  std::vector<Scorer> scorers;
  int64_t every_steps = 1;
  std::optional<EarlyStoppingConfig> early_stopping;
};

// The schedules that start with a stage, and go on through later stages that bring none.
struct ScheduleStart {
  std::shared_ptr<Scheduler> scheduler;
  Horizon horizon;
};

// One stage, assembled and checked: all that the trainer needs.
struct Stage {
  std::string name;
  // All its order, augmentation and dropout come from this.
  RandomKey key;
  Execution execution;
  StageData data;
  Horizon length;
  // Those of a repeated stage that came before this one.
  int64_t rounds_done = 0;
  StageStart start;
  std::shared_ptr<const Objective> objective;
  Roles roles;
  TeacherPlan teachers;
  std::shared_ptr<OptimizerSet> optimizers;
  std::optional<ScheduleStart> schedules;
  std::optional<double> max_grad_norm;
  // In which gradients travel between processes.
  c10::ScalarType gradient_type = c10::kFloat;
  Validation validation;
  // For frozen models that have not been scored since they last changed.
  std::vector<Scorer> baselines;
  // The models that stages up to this one change, and those whose result is this stage's redesign.
  std::vector<std::string> changed;
  std::vector<std::string> redesigned;
  // Whether it has `inputs` in which a sample depends on the rest of its batch.
  bool mixes_samples = false;
  // For people: the optimizers' groups as the stage starts.
  std::string optimizers_plan;
};

}  // namespace retort
