#pragma once

#include "train/datasets.h"
#include "train/stage.h"

namespace retort {

// What a run makes of one model, and how that is scored at the end.
struct Outcome {
  std::shared_ptr<Model> model;
  // Empty if the result is the plain model.
  Redesign redesign = {};
  // The last that trains it, or else the last that runs it.
  size_t stage = 0;
  bool is_trained = false;
  // Whether validation or a baseline has scored it as it now is.
  bool is_scored = false;
  int64_t parameters = 0;
  int64_t flops = 0;
  std::optional<Scorer> final_validation = std::nullopt;
  std::optional<Scorer> test = std::nullopt;
};

// Decides how models are scored before, during and after the stages, which it is shown in order.
class ScoringPlanner {
 public:
  // `provenance` must be up to date with the stage at each call.
  ScoringPlanner(const ExperimentConfig& config, Datasets& datasets, const Provenance& provenance)
      : config_(config), datasets_(datasets), provenance_(provenance) {}

  // Gives the stage its baselines and validation.
  void plan(size_t index, Stage& stage);
  // For each model that some stage runs.
  std::vector<Outcome> conclude(const std::vector<Stage>& stages, Mistakes& mistakes);

 private:
  Outcome& outcome_of(const std::shared_ptr<Model>& model);
  void plan_baseline(const std::shared_ptr<Model>& model, size_t index, Stage& stage);
  void plan_agreement(const std::shared_ptr<Model>& model, const Redesign& redesign, const Stage& stage,
                      Scorer& scorer) const;
  void plan_training(const std::shared_ptr<Model>& model, size_t index, Stage& stage);
  void check_validation(const StageConfig& config, const Stage& stage);
  void conclude(Outcome& outcome, const Stage& stage);

  EvaluationData baseline_data(size_t index, const Stage& stage);
  std::string add_accuracy(Scorer& scorer, const std::shared_ptr<Model>& model,
                           const Redesign& redesign) const;
  std::optional<Scorer> accuracy_if_any(const Outcome& outcome, const EvaluationData& data,
                                        std::vector<std::string>& notes) const;
  Scorer trained_scorer(const std::shared_ptr<Model>& model, const Redesign& redesign, const Stage& stage,
                        const TestConfig& scoring);

  const ExperimentConfig& config_;
  Datasets& datasets_;
  const Provenance& provenance_;
  std::vector<Outcome> outcomes_;
  // Of the current stage's frozen models, on its validation data.
  std::vector<std::pair<std::shared_ptr<Model>, std::shared_ptr<Guesses>>> guesses_;
};

}  // namespace retort
