#include "tools/cli/commands.h"
#include "tools/cli/shared_options.h"
#include "train/parent.h"
#include "train/stage_loss.h"

namespace retort::cli {
namespace {

StoredModel open_model(const Arguments& arguments, const WeightsChoice& choice) {
  if (arguments.has("config") == arguments.has("run")) {
    throw Mistake("give either --config or --run");
  }
  if (arguments.has("run")) {
    return StoredModel::from_folder(arguments.text("run"), choice, arguments.all("set"));
  }
  if (choice.picks_checkpoints()) {
    throw Mistake("--best, --ema, --average and --step choose among a run's weights, so they need --run");
  }
  return StoredModel::from_config(inherit_from_parent(config_from(arguments)), choice.model, choice.stage);
}

TestConfig scoring_for(const Arguments& arguments, const StoredModel& model) {
  TestConfig scoring = model.config().test.value_or(TestConfig{});
  if (const StageConfig* stage = model.stage(); stage != nullptr && stage->validate) {
    scoring = static_cast<const TestConfig&>(*stage->validate);
  }
  if (arguments.has("dataset") || scoring.dataset.value.empty()) {
    scoring.dataset = {arguments.required("dataset"), {"--dataset", 0, 0, {}}};
  }
  if (arguments.has("batch-size")) {
    scoring.batch_size = arguments.count("batch-size", 1);
  }
  return scoring;
}

int evaluate(const Arguments& arguments) {
  const WeightsChoice choice = choice_from(arguments);
  StoredModel model = open_model(arguments, choice);
  const TestConfig scoring = scoring_for(arguments, model);
  const bool has_stage_loss = model.sources().size() == 1 && !choice.ema;
  ScoreRecord record = has_stage_loss && !model.has_accuracy(scoring)
                           ? score_stage_loss(arguments.text("run"), model, scoring)
                           : model.score(scoring);
  record.score.model = choice.ema ? ema_name(model.name()) : model.name();
  fmt::print("{}", arguments.has("json") ? to_json(record) : record.describe() + '\n');
  return 0;
}

}  // namespace

Command eval_command() {
  return {"eval", "Score a model.",
          with_choice_options({config_option(),
                               {"run", "DIR", "a run, checkpoint or export, in place of --config"},
                               {"dataset", "NAME", "a name under `datasets`; the validation data by default"},
                               {"batch-size", "N", "samples in a batch"},
                               {"json", "", "prints one `validate` record", Option::Kind::kSwitch}}),
          evaluate};
}

}  // namespace retort::cli
