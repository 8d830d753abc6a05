#include "train/results.h"

#include "core/log.h"
#include "train/score_log.h"
#include "weights/final_weights.h"
#include "weights/safetensors.h"

namespace retort {
namespace {

void add_from_checkpoints(FinalWeights& files, const RunLayout& run, const WeightsChoice& choice) {
  try {
    files.add(choice, read_checkpoint_weights(run.folder, choice));
  } catch (const Mistake& mistake) {  // Checkpoints that are gone must not cost the run its other results.
    log_warning(fmt::format("{} is not written: {}", run.weights_of(choice.name()).string(), mistake.what()));
  }
}

void write_weights(const Experiment& experiment, const RunLayout& run, const Moment& end,
                   const DivergedModels& diverged) {
  FinalWeights files(run);
  CheckpointInfo last;
  std::tie(last.stage, last.epoch, last.step) = std::tie(end.stage, end.epoch, end.step);
  for (const std::string& name : experiment.stages.back().changed) {
    if (diverged.contains(name)) {
      continue;
    }
    const Model& model = *find_model(experiment.models, name);
    const auto outcome =
        std::ranges::find(experiment.outcomes, &model, [](const Outcome& each) { return each.model.get(); });
    const Stage* stage = outcome != experiment.outcomes.end() && outcome->is_trained
                             ? &experiment.stages[outcome->stage]
                             : nullptr;
    const bool is_redesigned = stage != nullptr && !outcome->redesign.sequential.empty();
    files.add({name}, {name,
                       state_of(*model.root),
                       state_of(*model.adaptations),
                       is_redesigned ? stage->name : "",
                       {last}});
    if (stage != nullptr && !stage->validation.scorers.empty()) {
      add_from_checkpoints(files, run, {.model = name, .best = true});
    }
    if (stage != nullptr && experiment.config.ema) {
      add_from_checkpoints(files, run, {.model = name, .ema = true});
    }
  }
}

// The model's state with the moving averages that the leader wrote, if it did.
std::optional<NamedTensors> final_averages(const Model& model, const std::optional<RunLayout>& run,
                                           const ProcessGroup& group) {
  const fs::path file = run ? run->weights_of(ema_name(model.name)) : fs::path();
  if (group.gather(fs::exists(file) ? 1 : 0).front() == 0) {
    return std::nullopt;
  }
  NamedTensors averages = run ? read_safetensors(file) : NamedTensors{};
  for (const auto& [name, tensor] : model.full_state()) {
    averages[name] = (averages.contains(name) ? averages.at(name) : tensor).cpu().clone();
  }
  group.broadcast(averages);
  return averages;
}

void score_at_the_end(const Experiment& experiment, const Outcome& outcome,
                      const std::optional<RunLayout>& run, const Moment& end) {
  const Execution& execution = experiment.stages[outcome.stage].execution;
  if (const auto& scorer = outcome.final_validation) {
    record_score(run, {"final", end, scorer->dataset(), scorer->run(execution)});
  }
  if (const auto& scorer = outcome.test) {
    record_score(run, {"test", end, scorer->dataset(), scorer->run(execution)});
    if (const auto averages =
            experiment.config.ema ? final_averages(*outcome.model, run, execution.group) : std::nullopt) {
      record_score(run, {"test", end, scorer->dataset(),
                         score_average(*scorer, *outcome.model, *averages, execution)});
    }
  }
}

}  // namespace

void conclude_run(const Experiment& experiment, const std::optional<RunLayout>& run, const Moment& end,
                  const DivergedModels& diverged) {
  if (run) {
    write_weights(experiment, *run, end, diverged);
  }
  for (const Outcome& outcome : experiment.outcomes) {
    if (!diverged.contains(outcome.model->name)) {
      score_at_the_end(experiment, outcome, run, end);
    }
  }
  if (run) {
    const std::string table =
        summary_table(summarize(experiment, read_score_records(run->metrics()), diverged));
    log_quietly('\n' + table);
    write_file_atomically(run->summary(), table);
  }
}

}  // namespace retort
