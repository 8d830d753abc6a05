#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weights/checkpoint.h"

namespace retort {

// Which of a run's weights are wanted.
struct WeightsChoice {
  // May be empty if the run saved only one.
  std::string model;
  bool best = false;
  bool ema = false;
  int64_t average = 1;
  std::optional<int64_t> step = std::nullopt;
  // Empty for the last that trained the model.
  std::string stage = {};

  bool picks_checkpoints() const { return best || ema || average > 1 || step; }
  // Such as "student.ema.best", as the files in a run's `weights` are named.
  std::string name() const { return scored_name() + (best ? ".best" : ""); }
  std::string scored_name() const { return ema ? ema_name(model) : model; }
};

// `wanted`, checked against a run's models; or the only one of them.
std::string choose_model(const std::string& wanted, const std::vector<std::string>& models);

// The `average` checkpoints that `choice` means, among a run's, which are given oldest first. It is a Mistake
// if `scores_file` shows that one which belongs among them was pruned.
std::vector<Checkpoint> choose_checkpoints(std::vector<Checkpoint> checkpoints, const WeightsChoice& choice,
                                           const fs::path& scores_file);

}  // namespace retort
