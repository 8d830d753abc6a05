#include "core/log.h"
#include "distributed/membership.h"
#include "tools/cli/commands.h"
#include "tools/cli/shared_options.h"
#include "train/sweep.h"

namespace retort::cli {
namespace {

int train(const Arguments& arguments, const ProcessGroup& group) {
  RunRequest request{.config = config_from(arguments),
                     .config_file = arguments.text("config"),
                     .overwrite = arguments.has("overwrite"),
                     .profile = arguments.has("profile"),
                     .group = group};
  const ConfigNode* output = request.config.find("output");
  if (arguments.has("output") || output == nullptr || output->is_null()) {
    const fs::path by_default = "runs" / fs::path(arguments.text("config")).stem();
    request.config.set("output", ConfigNode::scalar(arguments.has("output") ? arguments.text("output")
                                                                            : by_default.string()));
  }
  if (arguments.has("resume-from")) {
    request.resume_from = arguments.text("resume-from");
  }
  const std::optional<Sweep> sweep = take_sweep(request.config, std::bind_front(config_from, arguments));
  const RunResult result = sweep ? run_sweep(request, *sweep) : run_experiment(request);
  fmt::print("{}{}", result.profiles, result.summary);
  if (!result.failure.empty()) {
    log_error(result.failure);
    return kFailed;
  }
  return result.signal == 0 ? 0 : kSignalStatusBase + result.signal;
}

}  // namespace

Command train_command() {
  return {"train",
          "Run an experiment, or resume it.",
          {config_option(),
           set_option(),
           {"output", "DIR", "the run's folder, in place of the config's `output`"},
           {"resume-from", "CHECKPOINT", "forks this checkpoint's full state into the new folder"},
           {"overwrite", "", "discards the run that is in the folder", Option::Kind::kSwitch},
           {"profile", "", "prints where the time of each stage's steps went", Option::Kind::kSwitch}},
          [](const Arguments& arguments) {
            return run_as_member([&](const ProcessGroup& group) { return train(arguments, group); });
          }};
}

}  // namespace retort::cli
