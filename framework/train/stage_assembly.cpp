#include "train/stage_assembly.h"

#include "core/log.h"
#include "train/opaque_checks.h"
#include "train/stage_data.h"
#include "train/stage_optimizers.h"
#include "train/store/teacher_planner.h"

namespace retort {
namespace {

Stage outline(const ExperimentConfig& experiment, const StageConfig& config, Datasets& datasets) {
  Stage stage;
  stage.name = config.name;
  stage.key = RandomKey(experiment.seed).child("stages").child(stage.name);
  stage.execution = experiment.execution(config.amp);
  stage.data = stage_data(config, datasets, experiment.processes, stage.execution);
  stage.length = stage_length(config, stage.data);
  stage.rounds_done = config.round - 1;
  stage.mixes_samples =
      std::ranges::any_of(config.inputs, [](const auto& input) { return input.value->depends_on_batch(); });
  stage.max_grad_norm = config.max_grad_norm;
  stage.gradient_type = experiment.distributed.gradients == "bf16" ? at::kBFloat16 : at::kFloat;
  return stage;
}

void warn_of_unread_inputs(const StageConfig& config, const Graph& graph) {
  const auto check = [&](const std::string& name, const std::string& node, const Location& where) {
    if (!std::ranges::contains(graph.nodes, node, &Node::name)) {
      log_warning(
          Mistake(where, fmt::format("no loss reads a model on this input, as student({}) would", name))
              .what());
    }
  };
  for (const auto& [name, input, where] : config.inputs) {
    check(name, fmt::format("({})", name), where);
  }
  if (config.train && config.train->unlabelled) {
    check(kUnlabelled, kUnlabelled, config.train->unlabelled->where);
  }
}

void record(const StageConfig& config, const Models& models, Provenance& provenance, Stage& stage) {
  stage.start = StageStart(config, models, provenance);
  std::map<std::string, Redesign> redesigns;
  for (const auto& entry : config.models) {
    redesigns[entry.name] = entry.value.redesign;
  }
  Design design(models, redesigns, example_batch(*stage.data.dataset), config.inputs);
  for (const auto& [name, redesign] : redesigns) {
    if (!redesign.sequential.empty() || !redesign.adaptations.empty()) {
      design.attach_adaptations(require_model(models, name));
    }
  }
  stage.objective = std::make_shared<Objective>(config.losses, design, stage.data.labelled->info(),
                                                stage.key.child("losses"));
  warn_of_unread_inputs(config, stage.objective->graph());
  stage.roles = assign_roles(config, models, *stage.objective, provenance);
  stage.start.check_averaged_models_train(stage.roles.training);
  check_opaque_models(config, stage);
  stage.changed.assign(provenance.changed.begin(), provenance.changed.end());
  check_batch_statistics(config, stage);
}

}  // namespace

AssembledStages assemble_stages(const ExperimentConfig& config, Datasets& datasets, const Models& models,
                                Provenance provenance, Mistakes& mistakes) {
  // A schedule may run through later stages, so all the lengths come first.
  std::vector<Stage> stages;
  std::ranges::transform(config.stages, std::back_inserter(stages),
                         [&](const StageConfig& each) { return outline(config, each, datasets); });
  ScoringPlanner scoring(config, datasets, provenance);
  for (size_t index = 0; index < stages.size(); ++index) {
    const StageConfig& own = config.stages[index];
    if (!mistakes.attempt(own.where, [&] { record(own, models, provenance, stages[index]); })) {
      provenance.is_known = false;
      continue;
    }
    mistakes.attempt(own.where, [&] {
      attach_optimizers(
          stages[index], index > 0 ? &stages[index - 1] : nullptr, own, models,
          schedule_horizon(std::span(config.stages).subspan(index), std::span(stages).subspan(index)));
    });
    mistakes.attempt(own.where, [&] { scoring.plan(index, stages[index]); });
  }
  if (provenance.is_known) {
    plan_teachers(config, models, stages, mistakes);
  }
  std::vector<Outcome> outcomes = scoring.conclude(stages, mistakes);
  return {std::move(stages), std::move(outcomes)};
}

}  // namespace retort
