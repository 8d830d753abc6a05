#include "core/table.h"
#include "tools/cli/commands.h"
#include "tools/cli/shared_options.h"
#include "train/stage_loss.h"

namespace retort::cli {
namespace {

TestConfig scoring_for(const Arguments& arguments, const StoredModel& model) {
  TestConfig scoring = model.usual_scoring().value_or(TestConfig{});
  if (arguments.has("dataset") || scoring.dataset.value.empty()) {
    scoring.dataset = {arguments.required("dataset"), {"--dataset", 0, 0, {}}};
  }
  if (arguments.has("batch-size")) {
    scoring.batch_size = arguments.count("batch-size", 1);
  }
  return scoring;
}

// Both see the photos as the scored model's config frames them.
std::shared_ptr<Guesses> guesses_of_other(const Arguments& arguments, const StoredModel& model,
                                          const TestConfig& scoring) {
  if (!arguments.has("against")) {
    return nullptr;
  }
  const std::string other = arguments.text("against");
  return (arguments.has("run")
              ? StoredModel::from_folder(arguments.text("run"), {.model = other}, arguments.all("set"))
              : StoredModel::from_config(model.tree(), other, {}))
      .guesses(scoring);
}

NamedNumbers top1_by_class(const Score& score, const std::vector<std::string>& names) {
  NamedNumbers classes;
  for (const auto [index, top1] : std::views::enumerate(score.by_class)) {
    if (!std::isnan(top1)) {
      classes.emplace_back(names.size() == score.by_class.size() ? names[index] : std::to_string(index),
                           top1);
    }
  }
  return classes;
}

std::string class_table(const NamedNumbers& classes) {
  std::vector<TableRow> rows{{"class", "top1"}};
  for (const auto& [name, top1] : classes) {
    rows.push_back({escape_controls(name), fmt::format("{:.2f}", top1)});
  }
  return classes.empty() ? "" : '\n' + format_table(rows, "lr");
}

int evaluate(const Arguments& arguments) {
  const WeightsChoice choice = choice_from(arguments);
  StoredModel model = open_model(arguments);
  const TestConfig scoring = scoring_for(arguments, model);
  const std::shared_ptr<Guesses> other = guesses_of_other(arguments, model, scoring);
  const bool has_stage_loss = model.sources().size() == 1 && !choice.ema && !other;
  ScoreRecord record = has_stage_loss && !model.has_accuracy(scoring)
                           ? score_stage_loss(arguments.text("run"), model, scoring)
                           : model.score(scoring, other);
  record.score.model = choice.ema ? ema_name(model.name()) : model.name();
  const NamedNumbers classes =
      arguments.has("per-class") ? top1_by_class(record.score, model.class_names()) : NamedNumbers{};
  fmt::print("{}", arguments.has("json") ? to_json(record, classes)
                                         : record.describe() + '\n' + class_table(classes));
  return 0;
}

}  // namespace

Command eval_command() {
  return {"eval", "Score a model.",
          with_choice_options({config_option(),
                               run_option(),
                               {"dataset", "NAME", "a name under `datasets`; the validation data by default"},
                               {"batch-size", "N", "samples in a batch"},
                               {"against", "NAME", "adds how often it agrees with this other model"},
                               {"per-class", "", "adds each class's top1", Option::Kind::kSwitch},
                               {"json", "", "prints one `validate` record", Option::Kind::kSwitch}}),
          evaluate};
}

}  // namespace retort::cli
