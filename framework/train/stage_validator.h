#pragma once

#include <map>

#include "optim/ema.h"
#include "train/experiment_config.h"
#include "train/learners.h"

namespace retort {

// Keeps the moving averages of a stage's models, scores both, and knows when they have stopped improving.
class StageValidator {
 public:
  StageValidator(const Stage& stage, const std::optional<EmaConfig>& ema);

  void update_averages(const Learner& learner);

  // Also tells the learner's schedulers that watch the scores.
  std::vector<Score> validate(const Learner& learner);
  bool has_stalled(const Learner& learner) const;
  // Comes before a round of validations.
  void take_over_leaders_statistics() const;

  NamedTensors state() const;
  void restore(const NamedTensors& state);

 private:
  struct Record {
    double best_merit = -std::numeric_limits<double>::infinity();
    int64_t validations_since = 0;
  };

  const Stage& stage_;
  std::map<std::string, Ema> averages_;
  std::map<std::string, Record> records_;
};

}  // namespace retort
