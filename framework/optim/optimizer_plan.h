#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "optim/optimizer.h"

namespace retort {

// Tied tensors appear once.
struct TrainableTensor {
  std::string name;  // As in "student.fc.weight".
  at::Tensor tensor;
  bool is_bias = false;
  bool is_norm = false;
};

// All parameters, frozen ones too, under a name such as "student.layer1". A bad name is a Mistake.
using ParameterSelector = std::function<std::vector<at::Tensor>(const Located<std::string>&)>;

struct OptimizerPlan {
  std::vector<std::shared_ptr<Optimizer>> optimizers;
  std::shared_ptr<Scheduler> scheduler;  // The stage's, for optimizers with none of their own. May be null.
  std::vector<TrainableTensor> trainable;
  ParameterSelector select;
  Horizon horizon;
  int64_t processes = 1;
  Location where;
};

// The tensors that share one set of settings.
struct GroupAssignment {
  std::string name;
  GroupSettings settings;
  std::vector<TrainableTensor> tensors;
};

// The groups of each of the plan's optimizers. Every trainable tensor must be in exactly one.
std::vector<std::vector<GroupAssignment>> assign_groups(const OptimizerPlan& plan, Mistakes& mistakes);

}  // namespace retort
