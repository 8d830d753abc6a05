#include "tools/cli/shared_options.h"

#include "config/document.h"
#include "train/config_completion.h"
#include "train/run_config.h"

namespace retort::cli {

Option config_option() { return {"config", "FILE", "the experiment's YAML file"}; }

Option run_option() { return {"run", "DIR", "a run, checkpoint or export, in place of --config"}; }

Option set_option() {
  return {"set", "KEY=VALUE", "changes one value, as in stages.distil.epochs=5; may be repeated",
          Option::Kind::kRepeated};
}

ConfigNode config_from(const Arguments& arguments, std::vector<std::string> overrides) {
  overrides.append_range(arguments.all("set"));
  const fs::path file = arguments.required("config");
  return is_run_config(file) ? load_run_config(fs::absolute(file).parent_path(), overrides)
                             : load_config(file, overrides);
}

std::vector<Option> with_choice_options(std::vector<Option> options) {
  options.insert(options.end(),
                 {{"model", "NAME", "which model; not needed if there is only one"},
                  {"stage", "NAME", "the model as this stage ran it, with its redesign"},
                  {"best", "", "the best checkpoint's weights, and not the last", Option::Kind::kSwitch},
                  {"ema", "", "the moving average of the weights", Option::Kind::kSwitch},
                  {"average", "N", "the mean of the last N checkpoints, or the best N"},
                  {"step", "N", "the run as it stood at this step"},
                  set_option()});
  return options;
}

WeightsChoice choice_from(const Arguments& arguments) {
  return {.model = arguments.text("model"),
          .best = arguments.has("best"),
          .ema = arguments.has("ema"),
          .average = arguments.count("average", 1).value_or(1),
          .step = arguments.count("step", 0),
          .stage = arguments.text("stage")};
}

StoredModel open_model(const Arguments& arguments) {
  const WeightsChoice choice = choice_from(arguments);
  if (arguments.has("config") == arguments.has("run")) {
    throw Mistake("give either --config or --run");
  }
  if (arguments.has("run")) {
    return StoredModel::from_folder(arguments.text("run"), choice, arguments.all("set"));
  }
  if (choice.picks_checkpoints()) {
    throw Mistake("--best, --ema, --average and --step choose among a run's weights, so they need --run");
  }
  return StoredModel::from_config(complete_config(config_from(arguments), nullptr, choice.model),
                                  choice.model, choice.stage);
}

}  // namespace retort::cli
