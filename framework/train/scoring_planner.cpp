#include "train/scoring_planner.h"

#include "core/log.h"
#include "passes/pruning.h"
#include "train/learners.h"
#include "train/stage_data.h"
#include "weights/tensor_names.h"

namespace retort {
namespace {

// Without validation data, a teacher's score is shown on about this many training samples.
constexpr int64_t kBaselineSamples = 1024;

// Whether a redesign gives the model's output while it leaves out modules that never trained.
bool stands_in(const std::shared_ptr<Model>& model, const Redesign& redesign, const Dataset& dataset,
               const TensorSet& trained) {
  if (redesign.sequential.empty()) {
    return false;
  }
  const Graph graph = output_graph(model, redesign, example_batch(dataset));
  return ends_as_the_model_does(model, graph, dataset) &&
         !trained.others_among(tensors_used(graph).others_among(parameters_of(*model->root))).empty();
}

bool trains_any(const Stage& stage, const NamedTensors& parameters) {
  const TensorSet wanted(parameters);
  return std::ranges::any_of(stage.roles.trainable,
                             [&](const TrainableTensor& each) { return wanted.contains(each.tensor); });
}

}  // namespace

void ScoringPlanner::plan(size_t index, Stage& stage) {
  const StageConfig& config = config_.stages[index];
  for (Outcome& outcome : outcomes_) {
    if (config.settings_of(outcome.model->name).is_restarted()) {
      outcome.is_scored = false;
      outcome.redesign = {};
    }
  }
  guesses_.clear();
  for (const auto& model : stage.roles.fixed) {
    plan_baseline(model, index, stage);
  }
  for (const auto& model : stage.roles.training) {
    plan_training(model, index, stage);
  }
  if (config.validate) {
    stage.validation.every_steps =
        config.validate->every_steps.value_or(config.validate->every_epochs * stage.length.steps_per_epoch);
    stage.validation.early_stopping = config.early_stopping;
  }
  check_validation(config, stage);
}

Outcome& ScoringPlanner::outcome_of(const std::shared_ptr<Model>& model) {
  const auto found = std::ranges::find(outcomes_, model, &Outcome::model);
  return found != outcomes_.end() ? *found : outcomes_.emplace_back(Outcome{model});
}

void ScoringPlanner::plan_baseline(const std::shared_ptr<Model>& model, size_t index, Stage& stage) {
  const StageConfig& config = config_.stages[index];
  const StageModelConfig& settings = config.settings_of(model->name);
  const bool drifts = settings.live_statistics || settings.average_of;
  Outcome& outcome = outcome_of(model);
  outcome.stage = outcome.is_trained ? outcome.stage : index;
  const EvaluationData data = baseline_data(index, stage);
  std::optional<Scorer> baseline = outcome.is_scored || settings.average_of
                                       ? std::nullopt
                                       : accuracy_if_any(outcome, data, stage.roles.plan);
  if (config.validate && !drifts &&
      provenance_.meaningful.others_among(parameters_of(*model->root)).empty()) {
    // A baseline finds the guesses on its way, so that they cost nothing.
    Scorer unlabelled(model->name, data);
    Mistakes().attempt({}, [&] {
      if (auto kept = (baseline ? *baseline : unlabelled).keep_guesses(model, outcome.redesign)) {
        guesses_.emplace_back(model, std::move(kept));
      }
    });
  }
  if (baseline) {
    stage.baselines.push_back(*baseline);
  }
  outcome.is_scored = (outcome.is_scored || baseline) && !drifts;
}

// With the first frozen model whose output the student's losses depend on.
void ScoringPlanner::plan_agreement(const std::shared_ptr<Model>& model, const Redesign& redesign,
                                    const Stage& stage, Scorer& scorer) const {
  const TensorSet read = tensors_used(objective_of(stage, model->name)->graph());
  for (const auto& [teacher, guesses] : guesses_) {
    if (read.others_among(parameters_in(guesses->graph, *teacher)).empty() &&
        scorer.add_agreement(model, redesign, guesses)) {
      return;
    }
  }
}

void ScoringPlanner::plan_training(const std::shared_ptr<Model>& model, size_t index, Stage& stage) {
  const StageConfig& config = config_.stages[index];
  const Redesign redesign{config.settings_of(model->name).redesign.sequential, {}};
  const bool is_result = stands_in(model, redesign, *stage.data.dataset, provenance_.trained);
  if (is_result) {
    stage.redesigned.push_back(model->name);
  }
  Outcome& outcome = outcome_of(model) = {model, is_result ? redesign : Redesign{}, index, true};
  if (config.validate) {
    Scorer& scorer =
        stage.validation.scorers.emplace_back(trained_scorer(model, redesign, stage, *config.validate));
    plan_agreement(model, redesign, stage, scorer);
    if (config.validate->metric) {
      scorer.rank_by(*config.validate->metric);
    }
    outcome.is_scored = scorer.has_accuracy() && (is_result || redesign.sequential.empty());
  }
}

void ScoringPlanner::check_validation(const StageConfig& config, const Stage& stage) {
  if (config.validate) {
    check_no_leak(stage.data, *config.validate, datasets_);
  }
  if (config_.test) {
    check_no_leak(stage.data, *config_.test, datasets_);
  }
  if (stage.optimizers && stage.optimizers->needs_validation() && !config.validate) {
    throw Mistake("the plateau scheduler needs `validate`");
  }
  for (const Learner& learner : stage.optimizers ? find_learners(stage) : std::vector<Learner>{}) {
    const auto lacks_top1 = [&](const Scorer& scorer) {
      return !scorer.has_accuracy() && find_model(learner.models, scorer.model()) != nullptr;
    };
    if (stage.optimizers->part_for(learner.trainable).needs_top1() &&
        std::ranges::any_of(stage.validation.scorers, lacks_top1)) {
      throw Mistake("the plateau scheduler watches top1, but this stage's validation gives only a loss");
    }
  }
}

std::vector<Outcome> ScoringPlanner::conclude(const std::vector<Stage>& stages, Mistakes& mistakes) {
  for (Outcome& outcome : outcomes_) {
    mistakes.attempt(config_.model(outcome.model->name).where,
                     [&] { conclude(outcome, stages[outcome.stage]); });
  }
  return std::move(outcomes_);
}

void ScoringPlanner::conclude(Outcome& outcome, const Stage& stage) {
  const Model& model = *outcome.model;
  const StageConfig& config = config_.stages[outcome.stage];
  const Graph graph = output_graph(outcome.model, outcome.redesign, example_batch(*stage.data.dataset));
  const bool is_plain = outcome.redesign.sequential.empty();
  outcome.parameters = count_elements(is_plain ? parameters_of(*model.root) : parameters_in(graph, model));
  outcome.flops = graph.flops();
  if (const auto& steps = config.settings_of(model.name).redesign.sequential;
      outcome.is_trained && is_plain && !steps.empty()) {
    log_warning(Mistake(steps.front().where,
                        fmt::format("the run's result is the plain {}; `--stage {}` gives this redesign",
                                    model.name, stage.name))
                    .what());
  }
  std::vector<std::string> unshown;
  if (!outcome.is_scored && config.validate) {
    outcome.final_validation = accuracy_if_any(outcome, baseline_data(outcome.stage, stage), unshown);
  }
  if (config_.test) {
    outcome.test =
        accuracy_if_any(outcome, datasets_.for_scoring(*config_.test, stage.data.batch_size), unshown);
    if (!outcome.test && outcome.is_trained) {
      outcome.test = trained_scorer(outcome.model, outcome.redesign, stage, *config_.test);
    }
  }
}

EvaluationData ScoringPlanner::baseline_data(size_t index, const Stage& stage) {
  const StageData& data = stage.data;
  const auto& validate = config_.stages[index].validate;
  // Training's own dataset may be mixed.
  return validate ? datasets_.for_scoring(*validate, data.batch_size)
                  : EvaluationData{data.name, datasets_.loaded().at(data.name), data.batch_size, 0,
                                   kBaselineSamples};
}

// The accuracy of weights that are still as they were drawn would only mislead.
std::string ScoringPlanner::add_accuracy(Scorer& scorer, const std::shared_ptr<Model>& model,
                                         const Redesign& redesign) const {
  std::string obstacle = scorer.add_accuracy(model, redesign);
  if (const NamedTensors drawn = provenance_.meaningful.others_among(scorer.parameters()); !drawn.empty()) {
    scorer.drop_accuracy();
    obstacle = "nothing has loaded or trained " + list_some(names_of(drawn));
  }
  return obstacle;
}

// For a score that is only shown, and so never stops a run.
std::optional<Scorer> ScoringPlanner::accuracy_if_any(const Outcome& outcome, const EvaluationData& data,
                                                      std::vector<std::string>& notes) const {
  Scorer scorer(outcome.model->name, data);
  std::string obstacle;
  try {
    obstacle = add_accuracy(scorer, outcome.model, outcome.redesign);
  } catch (const Mistake&) {
    obstacle = "it cannot take those samples";
  }
  if (obstacle.empty()) {
    return scorer;
  }
  notes.push_back(fmt::format("{} has no accuracy on {}: {}", outcome.model->name, data.name, obstacle));
  return std::nullopt;
}

// A stage that stops short of the model's output is judged by its own loss.
Scorer ScoringPlanner::trained_scorer(const std::shared_ptr<Model>& model, const Redesign& redesign,
                                      const Stage& stage, const TestConfig& scoring) {
  Scorer scorer(model->name, datasets_.for_scoring(scoring, stage.data.batch_size));
  try {
    add_accuracy(scorer, model, redesign);
    if (!trains_any(stage, scorer.parameters())) {
      scorer.drop_accuracy();
    }
    if (!scorer.has_accuracy() ||
        !tensors_used(stage.roles.graph).others_among(scorer.parameters()).empty()) {
      scorer.add_stage_loss(objective_of(stage, model->name));
    }
  } catch (const Mistake& mistake) {
    throw mistake.at(scoring.dataset.where);
  }
  return scorer;
}

}  // namespace retort
