#include "train/stage_config.h"

#include "core/text.h"
#include "train/rounds.h"

namespace retort {
namespace {

// Keeps counts of steps and batches far from overflowing.
constexpr double kLongestStage = 1e9;

void declare_workers(Keys& keys, std::optional<int64_t>& workers) {
  keys.optional("workers", workers,
                "threads that prepare batches ahead; by default none, unless image files feed a GPU")
      .at_least(0)
      .at_most(256);
}

}  // namespace

void TrainConfig::declare(Keys& keys) {
  keys.required("dataset", dataset, "a name under `datasets`");
  keys.optional(
      "unlabelled", unlabelled,
      "a second dataset, with as many samples in each batch; models are run on it as in student(unlabelled)");
  keys.optional("batch_size", loading.batch_size, "samples in a batch, for each process")
      .at_least(1)
      .at_most(kLongestStage);
  keys.optional("shuffle", loading.shuffle, "whether each epoch has a new order");
  keys.optional("drop_last", loading.drop_last, "whether a short last batch is left out");
  declare_workers(keys, loading.workers);
}

void TestConfig::declare(Keys& keys) {
  keys.required("dataset", dataset, "a name under `datasets`");
  keys.optional("batch_size", batch_size, "samples in a batch; training's by default").at_least(1);
  declare_workers(keys, workers);
}

void ValidateConfig::declare(Keys& keys) {
  TestConfig::declare(keys);
  keys.optional("every_epochs", every_epochs, "epochs between validations; the stage's end always has one")
      .at_least(1);
  keys.optional("every_steps", every_steps, "steps between validations, in place of epochs").at_least(1);
  keys.optional("metric", metric, "what decides the best checkpoint; top1 where there is one, else loss")
      .one_of({"top1", "top5", "loss", "macro_f1", "mean_class_top1", "agreement"});
  keys.check(!every_steps || !keys.given("every_epochs"), "every_steps",
             "give every_steps or every_epochs, not both");
}

bool ValidateConfig::is_off() const { return parse_switch(dataset.value) == false; }

void EarlyStoppingConfig::declare(Keys& keys) {
  keys.required("patience", patience, "validations without a better score that end the stage").at_least(1);
  keys.optional("min_delta", min_delta, "how much better a score must be to count").at_least(0);
  where = keys.where();
}

void CopyConfig::declare(Keys& keys) {
  keys.required("model", model, "the model to copy from");
  keys.optional("modules", modules, "copy only these modules");
  keys.optional("once", once, "whether a repeated stage copies only before its first round");
}

void AverageConfig::declare(Keys& keys) {
  keys.required("model", model, "the model to follow");
  keys.optional("decay", decay, "the share of the average that each step keeps").at_least(0).below(1);
  keys.optional("warmup", warmup, "keeps only (1 + n) / (10 + n) after n updates, while that is less");
}

void StageModelConfig::declare(Keys& keys) {
  redesign.declare(keys);
  keys.optional("frozen_modules", frozen_modules, "paths, or instance(Type), to hold fixed and in eval mode");
  keys.optional("requires_grad", requires_grad, "whether the model trains, whatever its name and use");
  keys.optional("live_statistics", live_statistics, "whether frozen norm layers still follow the batches");
  keys.optional("int8", int8, "runs a frozen model in 8-bit integers, calibrated on the training data");
  keys.optional("copy_from", copy_from, "takes another model's weights at the stage's start");
  keys.optional("reinitialize", reinitialize, "draws fresh weights at the stage's start, before any copy");
  keys.optional("average_of", average_of,
                "starts as a copy of a model that trains, and is its moving average: a mean teacher");
  keys.check(
      !average_of || !(copy_from || reinitialize || (requires_grad && requires_grad->value)), "average_of",
      "an average takes all its weights from its model, so it cannot also copy, be reinitialized or train");
}

void StageConfig::declare(Keys& keys) {
  keys.optional(
      "name", name,
      "what logs, `--set` and `extends` call it; without one, logs say stage1 and `--set` stages.0");
  keys.optional("epochs", epochs, "its length in passes over the data").at_least(1).at_most(kLongestStage);
  keys.optional("steps", steps, "its length in optimizer steps").at_least(1).at_most(kLongestStage);
  std::optional<RepeatConfig> repeat;  // `expand_rounds` has taken it out.
  keys.optional("repeat", repeat, "runs it this many times, or once for each dataset of a list");
  keys.optional("round", round, "which round of a repeated stage this is; `repeat` sets it").at_least(1);
  keys.optional("train", train, "the data to learn from; the stage before's by default");
  keys.optional("validate", validate, "the data to score on, or false; the stage before's by default");
  keys.optional("early_stopping", early_stopping, "ends the stage once no model improves");
  keys.optional("amp", amp, "its precision; the top-level `amp` by default");
  keys.optional("grad_accum_step", grad_accum_step, "batches in each optimizer step")
      .at_least(1)
      .at_most(kLongestStage);
  keys.optional("max_grad_norm", max_grad_norm, "clips each optimizer's gradients to this norm").above(0);
  keys.optional("models", models, "how it freezes, redesigns or restarts each model");
  keys.optional("inputs", inputs, "made from the batch, for models to be run on, as in student(name)");
  keys.required("losses", losses, "the terms that are summed");
  keys.optional("optimizer", optimizers, "one or several; the stage before's, with its state, by default");
  keys.optional("scheduler", scheduler, "moves the rates of optimizers that have no scheduler of their own");
  where = keys.where();
  keys.check(epochs.has_value() != steps.has_value(), "steps",
             steps ? "give `epochs` or `steps`, not both" : "a stage needs `epochs` or `steps`");
  keys.check(find_named(inputs, kUnlabelled) == nullptr, "inputs",
             fmt::format("an input cannot be called '{}'", kUnlabelled));
  keys.check(!losses.empty(), "losses", "a stage needs at least one loss");
  keys.check(!keys.given("optimizer") || !optimizers.empty(), "optimizer", "name at least one optimizer");
}

const StageModelConfig& StageConfig::settings_of(std::string_view model) const {
  static const StageModelConfig kDefaults;
  const auto* entry = find_named(models, model);
  return entry != nullptr ? entry->value : kDefaults;
}

bool StageConfig::mentions(std::string_view model) const {
  const auto names_it = [&](const Located<std::string>& value) {
    return split_model_name(value.value).first == model;
  };
  return find_named(models, model) != nullptr || std::ranges::any_of(losses, [&](const auto& loss) {
           return std::ranges::any_of(loss.value->inputs, names_it) ||
                  std::ranges::any_of(loss.value->targets, names_it);
         });
}

}  // namespace retort
