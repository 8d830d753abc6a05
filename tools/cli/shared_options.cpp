#include "tools/cli/shared_options.h"

#include "config/document.h"
#include "train/run_config.h"

namespace retort::cli {

Option config_option() { return {"config", "FILE", "the experiment's YAML file"}; }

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

}  // namespace retort::cli
