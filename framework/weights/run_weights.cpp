#include "weights/run_weights.h"

#include <spdlog/fmt/fmt.h>

#include "core/log.h"
#include "weights/averaging.h"
#include "weights/final_weights.h"

namespace retort {
namespace {

using Checkpoints = std::vector<Checkpoint>;

// The plain tensors under "plain", and the adaptations' under "adaptations".
NamedTensors parts_in(const Checkpoint& checkpoint, const WeightsChoice& choice) {
  const NamedTensors state = checkpoint.state();
  if (const auto step = state.find("diverged." + choice.model); step != state.end()) {
    throw Mistake(fmt::format("{} diverged at step {}, so '{}' has no weights of it that are worth taking",
                              choice.model, step->second.item<int64_t>(), checkpoint.folder().string()),
                  "choose its best checkpoint or an earlier step, if one is kept");
  }
  const NamedTensors averages = strip_prefix(state, ema_prefix(choice.model) + ".averages");
  if (choice.ema && averages.empty()) {
    throw Mistake(fmt::format("'{}' has no moving average of {}", checkpoint.folder().string(), choice.model),
                  "a run keeps one if its config has `ema`");
  }
  NamedTensors parts;
  for (const auto& [part, prefix] : {std::pair{"plain.", weights_prefix(choice.model)},
                                     {"adaptations.", adaptations_prefix(choice.model)}}) {
    for (const auto& [name, tensor] : strip_prefix(state, prefix)) {
      parts[part + name] = choice.ema ? averages.at(name) : tensor;
    }
  }
  return parts;
}

NamedTensors mean_of_parts(const Checkpoints& chosen, const WeightsChoice& choice) {
  if (chosen.size() == 1) {
    return parts_in(chosen.front(), choice);
  }
  Averager averager;
  for (const Checkpoint& checkpoint : chosen) {
    averager.add(parts_in(checkpoint, choice));
  }
  return averager.result();
}

// A later stage may have saved the model without touching it.
std::string result_stage(const Checkpoints& checkpoints, const std::string& model, int64_t step) {
  std::string stage;
  for (const Checkpoint& checkpoint : checkpoints) {
    if (const CheckpointInfo& info = checkpoint.info();
        info.step <= step && std::ranges::contains(info.training, model)) {
      stage = std::ranges::contains(info.redesigned, model) ? info.stage : "";
    }
  }
  return stage;
}

RunWeights read_checkpoints(const Checkpoints& checkpoints, const WeightsChoice& choice,
                            const RunLayout& run) {
  const Checkpoints chosen = choose_checkpoints(checkpoints, choice, run.scores());
  const NamedTensors parts = mean_of_parts(chosen, choice);
  RunWeights weights{choice.model, strip_prefix(parts, "plain"), strip_prefix(parts, "adaptations"),
                     result_stage(checkpoints, choice.model, chosen.front().info().step)};
  std::ranges::transform(chosen, std::back_inserter(weights.sources), &Checkpoint::info);
  return weights;
}

}  // namespace

bool is_checkpoint(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / "checksums", ignored) || fs::exists(folder / "state.safetensors", ignored);
}

bool is_run_or_checkpoint(const fs::path& folder) {
  const RunLayout run{folder};
  std::error_code ignored;
  return is_checkpoint(folder) || !checkpoint_folders(run.checkpoints()).empty() ||
         (fs::exists(run.weights_list(), ignored) && fs::is_directory(run.weights(), ignored));
}

Checkpoints checkpoints_in(const fs::path& folder) {
  return is_checkpoint(folder) ? Checkpoints{Checkpoint(folder)}
                               : list_checkpoints(RunLayout{folder}.checkpoints());
}

std::vector<std::string> saved_models(const fs::path& folder) {
  const Checkpoints checkpoints = checkpoints_in(folder);
  std::vector<std::string> models =
      checkpoints.empty() ? FinalWeights({folder}).models() : checkpoints.back().info().models;
  if (models.empty()) {
    throw Mistake(fmt::format("'{}' has no sound checkpoint and no final weights", folder.string()));
  }
  return models;
}

RunWeights read_checkpoint_weights(const fs::path& folder, WeightsChoice choice) {
  Checkpoints checkpoints = checkpoints_in(folder);
  if (is_checkpoint(folder)) {
    if (choice.best || choice.average > 1) {
      throw Mistake(
          fmt::format("'{}' is one checkpoint; the best, or an average, needs its run", folder.string()));
    }
    choice.step = choice.step.value_or(checkpoints.front().info().step);
  }
  while (!checkpoints.empty()) {
    try {
      return read_checkpoints(checkpoints, choice, {folder});
    } catch (const Damage& damage) {
      if (choice.step) {
        throw;
      }
      log_warning(damage.what());
      std::erase_if(checkpoints, [&](const Checkpoint& each) { return each.folder() == damage.folder(); });
    }
  }
  throw Mistake(fmt::format("'{}' has no sound checkpoint left to take those weights from", folder.string()));
}

RunWeights read_run_weights(const fs::path& folder, WeightsChoice choice) {
  choice.model = choose_model(choice.model, saved_models(folder));
  const RunLayout run{folder};
  if (run.is_finished()) {
    std::optional<RunWeights> weights = FinalWeights(run).read(choice);
    return weights ? std::move(*weights) : read_checkpoint_weights(folder, choice);
  }
  RunWeights weights = read_checkpoint_weights(folder, choice);
  if (!is_checkpoint(folder) && !choice.step) {
    log_warning(fmt::format("the run in '{}' is not finished; these weights are of step {}", folder.string(),
                            weights.sources.front().step));
  }
  return weights;
}

}  // namespace retort
