#pragma once

#include "train/stage.h"

namespace retort {

// Models that train together, with their losses. Nothing that happens to one learner of a stage changes what
// another learns. Most are one student.
struct Learner {
  // Its models' names, joined by '+'. Empty if the stage has no other learner.
  std::string name;
  Models models;
  std::vector<TrainableTensor> trainable;
  // Its own terms, and those that are only logged. They are places in the stage's objective.
  std::vector<size_t> terms;
  std::shared_ptr<const Objective> objective;

  // Where a checkpoint keeps a part of its state.
  std::string state_name(std::string_view part) const;
  // That part. If the state was saved with the stage's models in one learner, each starts from that one's.
  // Empty if a fork has regrouped them in another way.
  NamedTensors saved(const NamedTensors& state, std::string_view part) const;
};

// Models belong to one learner if they share a tensor, a loss or an optimizer.
std::vector<Learner> find_learners(const Stage& stage);

// The stage's losses, less those that only other, independent models learn from.
std::shared_ptr<const Objective> objective_of(const Stage& stage, const std::string& model);

// For people: who trains apart from whom, in lines. Empty if only one model trains.
std::string describe_learners(const Stage& stage);

}  // namespace retort
