#include "weights/checkpoint_choice.h"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <ranges>

#include "core/dotted_names.h"
#include "core/text.h"
#include "weights/scores_table.h"

namespace retort {
namespace {

using Checkpoints = std::vector<Checkpoint>;

void drop_after(Checkpoints& checkpoints, int64_t step) {
  std::vector<int64_t> steps;
  for (const Checkpoint& checkpoint : checkpoints) {
    steps.push_back(checkpoint.info().step);
  }
  if (!std::ranges::contains(steps, step)) {
    throw Mistake(fmt::format("the run has no checkpoint of step {}", step),
                  fmt::format("it has steps {}", fmt::join(steps, ", ")));
  }
  std::erase_if(checkpoints, [&](const Checkpoint& each) { return each.info().step > step; });
}

std::string stage_for(const Checkpoints& checkpoints, const WeightsChoice& choice) {
  std::vector<std::string> stages;
  for (const Checkpoint& checkpoint : checkpoints) {
    const CheckpointInfo& info = checkpoint.info();
    if (info.stage_step > 0 &&
        (!choice.stage.empty() || std::ranges::contains(info.training, choice.model))) {
      stages.push_back(info.stage);
    }
  }
  if (!choice.stage.empty() && !std::ranges::contains(stages, choice.stage)) {
    throw Mistake(fmt::format("the run has no checkpoint of a stage '{}'", choice.stage),
                  suggest(choice.stage, stages));
  }
  if (stages.empty()) {
    throw Mistake(fmt::format("the run has not trained {} yet", choice.model));
  }
  return choice.stage.empty() ? stages.back() : choice.stage;
}

// How many checkpoints of the stage, pruned or not, come before `last` in the order of the choice.
int64_t count_ahead_of(const CheckpointInfo& last, const WeightsChoice& choice, const fs::path& scores_file) {
  const ScoresTable table(scores_file);
  if (table.rows().empty()) {
    throw Mistake(
        fmt::format("averaging needs '{}', to know that no checkpoint is left out", scores_file.string()));
  }
  return std::ranges::count_if(table.rows(), [&](ScoresTable::Row row) {
    const int64_t step = parse_integer(row["step"]).value_or(0);
    if (row["stage"] != last.stage || step > choice.step.value_or(step)) {
      return false;
    }
    if (!choice.best) {
      return step > last.step;
    }
    const Score& kept = *last.score_of(choice.scored_name());
    const double value = parse_number(row[join_path(kept.model, kept.ranked_by)]).value_or(NAN);
    return merit_of(kept.ranked_by, value) > kept.merit();
  });
}

}  // namespace

std::string choose_model(const std::string& wanted, const std::vector<std::string>& models) {
  if (wanted.empty() && models.size() != 1) {
    throw Mistake(fmt::format("say which model is meant: the run has {}", fmt::join(models, ", ")));
  }
  if (!wanted.empty() && !std::ranges::contains(models, wanted)) {
    throw Mistake(fmt::format("the run saved no model '{}'", wanted), suggest(wanted, models));
  }
  return wanted.empty() ? models.front() : wanted;
}

Checkpoints choose_checkpoints(Checkpoints checkpoints, const WeightsChoice& choice,
                               const fs::path& scores_file) {
  if (choice.step) {
    drop_after(checkpoints, *choice.step);
  }
  const CheckpointInfo& newest = checkpoints.back().info();
  const bool wants_newest = !choice.best && !choice.ema && choice.average == 1 && choice.stage.empty();
  if (wants_newest && (choice.step || std::ranges::contains(newest.changed, choice.model))) {
    return {checkpoints.back()};
  }
  const std::string stage = stage_for(checkpoints, choice);
  std::erase_if(checkpoints, [&](const Checkpoint& each) {
    return each.info().stage != stage || each.info().stage_step == 0;
  });
  if (choice.best) {
    checkpoints = ranked_by_score(checkpoints, choice.scored_name());
  } else {
    std::ranges::reverse(checkpoints);
  }
  if (checkpoints.empty()) {
    throw Mistake(
        fmt::format("stage '{}' has not validated {}, so it has no best", stage, choice.scored_name()));
  }
  const bool too_few = std::ssize(checkpoints) < choice.average;
  if (too_few || (choice.average > 1 && count_ahead_of(checkpoints[choice.average - 1].info(), choice,
                                                       scores_file) >= choice.average)) {
    const char* order = choice.best ? "best" : "last";
    throw Mistake(
        fmt::format("the run does not hold the {} {} checkpoints of stage '{}'", order, choice.average,
                    stage),
        fmt::format("average fewer, or train with `checkpoint: {{keep_{}: {}}}`", order, choice.average));
  }
  return {checkpoints.begin(), checkpoints.begin() + choice.average};
}

}  // namespace retort
