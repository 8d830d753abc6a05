#include "train/continuity.h"

#include "config/differences.h"
#include "train/global_batch.h"
#include "train/resolved_config.h"

namespace retort {
namespace {

using Words = std::initializer_list<std::string_view>;

bool is_logistics(const std::vector<std::string>& path) {
  return std::ranges::contains(Words{"output", "device", "deterministic", "cuda_graph", "cuda_kernels",
                                     "log_every", "checkpoint", "teacher_store"},
                               path[0]) ||
         path.back() == "workers";
}

// Where outputs are stored is logistics, but `views` and `top_k` are not.
std::string store_recipe(const ConfigNode& config) {
  const ConfigNode* store = config.find("teacher_store");
  const std::string recipe = store != nullptr && store->is_map() ? read_as<StoreConfig>(*store).recipe() : "";
  return recipe.empty() ? "neither views nor top_k" : recipe;
}

class ContinuityCheck {
 public:
  ContinuityCheck(const Experiment& experiment, const Checkpoint& checkpoint, Continuation kind)
      : experiment_(experiment),
        info_(checkpoint.info()),
        is_fork_(kind == Continuation::kFork),
        is_rebalanced_(is_rebalanced(read_experiment_config(checkpoint.config()), experiment.config)) {
    compare_configs(checkpoint.config());
    const auto inputs = read_as<RunInputs>(checkpoint.inputs());
    compare_datasets(inputs);
    compare_weights(inputs);
  }

  const std::vector<std::string>& faults() const { return faults_; }

 private:
  void add(const Location& where, const std::string& fault) {
    faults_.emplace_back(Mistake(where, fault).what());
  }

  void compare_configs(ConfigNode before) {
    ConfigNode after = experiment_.resolved;
    const Stage* current = stage_in_progress();
    if (current == nullptr) {
      add({}, fmt::format("the config no longer has the stage '{}'", info_.stage));
    } else if (current->length.steps < info_.stage_step) {
      add(experiment_.config.stage(current->name).where,
          fmt::format("it has {} steps now, but {} are done", current->length.steps, info_.stage_step));
    } else if (current->length.steps == info_.stage_step && !current->validation.scorers.empty() &&
               info_.scores.empty() && has_another_length(before, after)) {
      add(experiment_.config.stage(current->name).where,
          "it would end at a step that was not validated; give it one more");
    }
    if (store_recipe(before) != store_recipe(after)) {
      add({.file = {}, .path = "teacher_store"},
          fmt::format("had {}, and now has {}", store_recipe(before), store_recipe(after)));
    }
    if (is_fork_) {
      drop_later_stages(before);
      drop_later_stages(after);
    }
    const bool has_steps_left = current != nullptr && current->length.steps > info_.stage_step;
    for (const Difference& change : differences(before, after)) {
      const std::vector<std::string> path = split(change.path, '.');
      if (!is_harmless(path, change) && !(is_fork_ && may_fork(path, change, has_steps_left))) {
        Location where = change.where;
        where.path = change.path;
        add(where, fmt::format("was {}, and is now {}", change.before, change.after));
      }
    }
  }

  static bool has_another_length(const ConfigNode& before, const ConfigNode& after) {
    return std::ranges::any_of(differences(before, after), [](const Difference& change) {
      return is_length(split(change.path, '.'), change);
    });
  }

  const Stage* stage_in_progress() const {
    const auto found = std::ranges::find(experiment_.stages, info_.stage, &Stage::name);
    return found != experiment_.stages.end() ? &*found : nullptr;
  }

  void drop_later_stages(ConfigNode& tree) const {
    std::vector<ConfigNode>& stages = tree.find("stages")->children;
    const auto current =
        std::ranges::find(stages, info_.stage, [](const ConfigNode& stage) { return stage.text_of("name"); });
    stages.erase(current == stages.end() ? current : current + 1, stages.end());
  }

  static bool is_length(const std::vector<std::string>& path, const Difference& change) {
    return path.size() == 3 && std::ranges::contains(Words{"epochs", "steps"}, path[2]) && change.is_replaced;
  }

  // Files may move, since their content is compared.
  bool is_harmless(const std::vector<std::string>& path, const Difference& change) const {
    if (is_logistics(path) ||
        (is_rebalanced_ &&
         std::ranges::contains(Words{"processes", "batch_size", "grad_accum_step"}, path.back()))) {
      return true;
    }
    if (path.size() < 3) {
      return false;
    }
    if (path[0] == "datasets") {
      return is_path_key(*find_named(experiment_.config.datasets, path[1])->value, path[2]);
    }
    if (path[0] == "models") {
      return path[2] == "path" || path[2] == "trained_classes" ||
             (path[2] == "weights" && (path.size() > 3 || change.is_replaced));
    }
    return path[0] == "stages" && path[1] == experiment_.stages.back().name && is_length(path, change);
  }

  // Whether the run has so far made use of this entry of `datasets` or `models`.
  bool is_used(const std::string& section, const std::string& name) const {
    if (!is_fork_ || !std::ranges::contains(Words{"datasets", "models"}, section)) {
      return true;
    }
    for (size_t index = 0; index < experiment_.stages.size(); ++index) {
      const StageConfig& config = experiment_.config.stages[index];
      const Stage& stage = experiment_.stages[index];
      const auto is_copied = [&](const auto& entry) {
        return entry.value.copy_from && entry.value.copy_from->model.value == name;
      };
      if (section == "datasets" ? std::ranges::contains(stage.data.names(), name) ||
                                      (config.validate && config.validate->dataset.value == name)
                                : config.mentions(name) || find_model(stage.roles.fixed, name) != nullptr ||
                                      std::ranges::any_of(config.models, is_copied)) {
        return true;
      }
      if (stage.name == info_.stage) {
        break;
      }
    }
    return false;
  }

  // A fork may change what has not happened yet.
  bool may_fork(const std::vector<std::string>& path, const Difference& change, bool has_steps_left) const {
    if (path[0] == "test" || (path.size() > 1 && !is_used(path[0], path[1]))) {
      return true;
    }
    if (path.size() < 3 || path[0] != "stages" || path[1] != info_.stage) {
      return false;
    }
    const bool keeps_optimizer = path[2] == "optimizer" && path.size() > 3 && path.back() != "type";
    return is_length(path, change) ||
           (has_steps_left &&
            (keeps_optimizer ||
             std::ranges::contains(Words{"scheduler", "losses", "max_grad_norm", "early_stopping"},
                                   path[2])));
  }

  void compare_datasets(const RunInputs& before) {
    for (const auto& [name, fingerprint, where] : experiment_.inputs.datasets) {
      if (const auto* earlier = find_named(before.datasets, name);
          earlier != nullptr && earlier->value != fingerprint && is_used("datasets", name)) {
        add(where, "the samples or labels of this dataset have changed");
      }
    }
  }

  void compare_weights(const RunInputs& before) {
    for (const auto& [name, loaded, where] : experiment_.inputs.models) {
      const auto* earlier = find_named(before.models, name);
      if (earlier != nullptr && earlier->value.fingerprint != loaded.fingerprint && is_used("models", name)) {
        add(where, fmt::format("these are not the weights that {} started with", name));
      }
    }
  }

  const Experiment& experiment_;
  const CheckpointInfo& info_;
  bool is_fork_;
  bool is_rebalanced_;
  std::vector<std::string> faults_;
};

}  // namespace

bool is_same_experiment(const ConfigNode& before, const ConfigNode& after) {
  return store_recipe(before) == store_recipe(after) &&
         std::ranges::all_of(differences(before, after), [](const Difference& change) {
           return change.path == "processes" || is_logistics(split(change.path, '.'));
         });
}

void check_continuity(const Experiment& experiment, const Checkpoint& checkpoint, Continuation kind) {
  const ContinuityCheck check(experiment, checkpoint, kind);
  if (!check.faults().empty()) {
    throw Mistake(
        fmt::format("cannot go on from '{}', because of what differs:\n  {}", checkpoint.folder().string(),
                    fmt::join(check.faults(), "\n  ")),
        kind == Continuation::kFork
            ? "a fork may change only what has not happened yet; `parent` starts a new run from these weights"
            : "undo that, or use another --output; --overwrite discards this run and starts again");
  }
}

}  // namespace retort
