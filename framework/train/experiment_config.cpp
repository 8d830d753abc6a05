#include "train/experiment_config.h"

#include <set>

#include "config/merge.h"
#include "runtime/device.h"

namespace retort {
namespace {

constexpr double kMostProcesses = 1e5;

// A `train` or `validate` that names no dataset changes only some keys of the one before.
ConfigNode with_inherited_data(ConfigNode tree) {
  ConfigNode* stages = tree.find("stages");
  if (stages == nullptr || !stages->is_list()) {
    return tree;
  }
  for (const char* key : {"train", "validate"}) {
    const ConfigNode* earlier = nullptr;
    for (ConfigNode& stage : stages->children) {
      ConfigNode* own = stage.find(key);
      if (own != nullptr && own->is_map() && own->find("dataset") == nullptr && earlier != nullptr &&
          parse_switch(earlier->text) != false) {
        own = &stage.set(key, merge(expand_shorthand(*earlier, "dataset"), *own));
      }
      earlier = own != nullptr && !own->is_null() ? own : earlier;
    }
  }
  return tree;
}

void complete_stages(std::vector<StageConfig>& stages, Mistakes& mistakes) {
  std::set<std::string> names;
  for (size_t index = 0; index < stages.size(); ++index) {
    StageConfig& stage = stages[index];
    stage.name = stage.name.empty() ? default_stage_name(index) : stage.name;
    mistakes.attempt(stage.where, [&] { check_name(stage.name); });
    if (!names.insert(stage.name).second) {
      mistakes.add(Mistake(stage.where, fmt::format("two stages are called '{}'", stage.name)));
    }
    if (index > 0) {
      stage.train = stage.train ? stage.train : stages[index - 1].train;
      stage.validate = stage.validate ? stage.validate : stages[index - 1].validate;
    } else if (!stage.train || stage.optimizers.empty()) {
      mistakes.add(Mistake(stage.where,
                           fmt::format("the first stage needs '{}'", stage.train ? "optimizer" : "train")));
    }
    if (stage.validate && stage.validate->is_off()) {
      stage.validate.reset();
    }
    if (stage.early_stopping && !stage.validate) {
      mistakes.add(Mistake(stage.early_stopping->where, "early stopping needs `validate`"));
    }
  }
}

}  // namespace

void EmaConfig::declare(Keys& keys) {
  keys.optional("decay", decay, "the share of the average that each step keeps").at_least(0).below(1);
  keys.optional("warmup", warmup, "keeps only (1 + n) / (10 + n) after n updates, while that is less");
}

void CheckpointConfig::declare(Keys& keys) {
  keys.optional("every_steps", every_steps, "also saves at each multiple of this step").at_least(1);
  keys.optional("keep_last", keep_last, "how many of the newest to keep").at_least(1);
  keys.optional("keep_best", keep_best, "how many of the best to keep, for each stage and model").at_least(1);
}

void DistributedConfig::declare(Keys& keys) {
  keys.optional("sync_batch_norm", sync_batch_norm,
                "BatchNorm takes its statistics from all the processes' batches");
  keys.optional("gradients", gradients, "the type in which gradients travel; bf16 halves the traffic")
      .one_of({"fp32", "bf16"});
}

void ParentConfig::declare(Keys& keys) {
  keys.required("experiment", experiment, "a run's or an export's folder");
  keys.optional("models", models, "for each model here, the parent's that it starts as; all, by default");
  keys.optional("which", which,
                "the parent's `last` (the default), `best` or `ema` weights, or those of a step");
  keys.optional("average", average, "the mean of that many of its last or best checkpoints").at_least(1);
}

void ExperimentConfig::declare(Keys& keys) {
  fs::path extends;
  ConfigNode sweep;
  keys.optional("extends", extends, "a file, beside this one, that this one is laid over");
  keys.optional("seed", seed, "decides initial weights, order, augmentation and dropout");
  keys.optional("output", output, "the run's folder; runs/<the config's name> by default");
  keys.optional("device", device, "where to compute").one_of({"auto", "cpu", "cuda"});
  keys.optional("amp", amp, "mixed precision; `auto` is bf16 where the hardware has it");
  keys.optional("optimize", optimize, "false takes the plain reference path");
  keys.optional("deterministic", deterministic,
                "on a GPU, gives the same bits every time, at some cost in speed");
  keys.optional("cuda_graph", cuda_graph, "on a GPU with `optimize`, replays each step as one graph");
  keys.optional("cuda_kernels", cuda_kernels,
                "on a GPU with `optimize`, fuses layers and uses several streams");
  keys.optional("processes", processes,
                "how many `batch_size` and `scale_lr` are meant for; as many as start the run, by default")
      .at_least(1)
      .at_most(kMostProcesses);
  keys.optional("distributed", distributed, "how several processes train together");
  keys.optional("log_every", log_every, "steps between records of the losses").at_least(1);
  keys.optional("datasets", datasets, "the data, under names of your choice");
  keys.required("models", models, "the models, under names of your choice");
  keys.optional("stages", stages, "the training, in order");
  keys.optional("test", test, "the data that every model is scored on once, at the end");
  keys.optional("ema", ema, "keeps a moving average of each model while it trains");
  keys.optional("checkpoint", checkpoint, "when to save, and what to keep");
  keys.optional("teacher_store", teacher_store, "reuses frozen models' outputs where their inputs repeat");
  keys.optional("parent", parent, "takes models and their weights from an earlier experiment");
  keys.optional("sweep", sweep, "dotted paths with lists of values; trains and compares every combination");
  where = keys.where();
  for (const char* reserved : {"labels", "losses"}) {
    keys.check(find_named(models, reserved) == nullptr, "models",
               fmt::format("a model cannot be called '{}'", reserved));
  }
}

const Named<ModelConfig>& ExperimentConfig::model(const std::string& name) const {
  return require_named(models, "model", {name, {}});
}

const StageConfig& ExperimentConfig::stage(const std::string& name) const {
  return require_named(stages, "stage", {name, {}});
}

Execution ExperimentConfig::execution(std::optional<Amp> stage_amp) const {
  try {
    const c10::Device chosen = choose_device(device.value, group.placement());
    if (!chosen.is_cpu()) {
      tune_gpu(deterministic);
    }
    const bool optimizes_gpu = optimize && !chosen.is_cpu();
    return {chosen,
            compute_dtype(stage_amp.value_or(amp), chosen),
            optimize,
            group,
            distributed.sync_batch_norm,
            optimizes_gpu && cuda_graph,
            optimizes_gpu && cuda_kernels};
  } catch (const Mistake& mistake) {
    throw mistake.at(device.where);
  }
}

ExperimentConfig read_experiment_config(const ConfigNode& tree) {
  auto config = read_as<ExperimentConfig>(with_inherited_data(tree));
  Mistakes mistakes;
  complete_stages(config.stages, mistakes);
  mistakes.raise();
  return config;
}

}  // namespace retort
