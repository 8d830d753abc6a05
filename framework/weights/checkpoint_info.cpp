#include "weights/checkpoint_info.h"

#include <spdlog/fmt/fmt.h>

#include <cmath>
#include <limits>

#include "config/building.h"
#include "config/keys.h"

namespace retort {

void Score::declare(Keys& keys) {
  keys.required("model", model, "the model that was scored");
  keys.required("samples", samples, "how many samples it was scored on");
  keys.required("ranked_by", ranked_by, "the value that decides which score is best");
  keys.required("values", values, "the finite values");
}

std::optional<double> Score::value(std::string_view name) const {
  const auto* found = find_named(values, name);
  return found != nullptr ? std::optional(found->value) : std::nullopt;
}

double merit_of(std::string_view metric, double value) {
  if (!std::isfinite(value)) {
    return -std::numeric_limits<double>::infinity();
  }
  return metric == "loss" ? -value : value;
}

double Score::merit() const { return merit_of(ranked_by, value(ranked_by).value_or(NAN)); }

std::string Score::describe() const {
  std::string text;
  for (const auto& [name, number, where] : values) {
    text += text.empty() ? "" : "  ";
    text += name == "loss" ? fmt::format("loss {:.4g}", number) : fmt::format("{} {:.2f}", name, number);
  }
  return text;
}

void CheckpointInfo::declare(Keys& keys) {
  keys.required("format", format, "the version of the checkpoint's layout");
  keys.required("step", step, "optimizer steps since the run began");
  keys.required("stage", stage, "the stage's name");
  keys.required("stage_step", stage_step, "optimizer steps since the stage began");
  keys.required("epoch", epoch, "the stage's epoch that the last step was in");
  keys.required("models", models, "the models whose weights are saved");
  keys.required("changed", changed, "those that a stage has trained or copied into so far");
  keys.required("training", training, "those that this stage trains");
  keys.required("redesigned", redesigned, "those whose result is this stage's redesign");
  keys.required("scores", scores, "the validation at this step, if there was one");
  keys.required("time", time, "when it was saved");
  keys.required("rates", rates, "each group's learning rate");
  keys.required("setup", setup, "the seed, batch size and hardware");
  keys.required("versions", versions, "the versions of Retort and LibTorch");
}

ConfigNode tree_of(const Score& score) {
  ConfigNode values = ConfigNode::map();
  for (const auto& [name, number, where] : score.values) {
    if (std::isfinite(number)) {
      values.set(name, tree_of(number));
    }
  }
  return map_of({{"model", tree_of(score.model)},
                 {"samples", tree_of(score.samples)},
                 {"ranked_by", tree_of(score.ranked_by)},
                 {"values", values}});
}

ConfigNode CheckpointInfo::tree() const {
  return map_of({{"format", tree_of(format)},
                 {"step", tree_of(step)},
                 {"stage", tree_of(stage)},
                 {"stage_step", tree_of(stage_step)},
                 {"epoch", tree_of(epoch)},
                 {"scores", tree_of(scores)},
                 {"rates", rates},
                 {"time", tree_of(time)},
                 {"models", tree_of(models)},
                 {"changed", tree_of(changed)},
                 {"training", tree_of(training)},
                 {"redesigned", tree_of(redesigned)},
                 {"setup", setup},
                 {"versions", versions}});
}

const Score* CheckpointInfo::score_of(std::string_view model) const {
  const auto found = std::ranges::find(scores, model, &Score::model);
  return found != scores.end() ? &*found : nullptr;
}

}  // namespace retort
