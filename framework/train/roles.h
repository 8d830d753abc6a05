#pragma once

#include "optim/optimizer_plan.h"
#include "train/objective.h"
#include "train/provenance.h"
#include "train/stage_config.h"

namespace retort {

// What a stage trains, and what it holds fixed.
struct Roles {
  // The objective's graph, with each node's mode and need of gradients.
  Graph graph;
  std::vector<TrainableTensor> trainable;
  // The models that run: those whose output the stage changes, and the others.
  Models training;
  Models fixed;
  std::vector<std::string> plan;
};

// Applies the rules of freezing, refuses a stage that would learn from untrained weights, and brings
// `provenance` up to date.
Roles assign_roles(const StageConfig& config, const Models& models, const Objective& objective,
                   Provenance& provenance);

}  // namespace retort
