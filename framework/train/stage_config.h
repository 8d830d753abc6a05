#pragma once

#include "data/loader.h"
#include "losses/loss.h"
#include "optim/optimizer.h"
#include "passes/design.h"
#include "runtime/execution.h"

namespace retort {

struct TrainConfig {
  static constexpr std::string_view kShorthand = "dataset";

  Located<std::string> dataset;
  std::optional<Located<std::string>> unlabelled;
  LoaderOptions loading{.shuffle = true};

  void declare(Keys& keys);
};

struct TestConfig {
  static constexpr std::string_view kShorthand = "dataset";

  Located<std::string> dataset;
  std::optional<int64_t> batch_size;
  std::optional<int64_t> workers;

  void declare(Keys& keys);
};

struct ValidateConfig : TestConfig {
  std::optional<int64_t> every_steps;
  int64_t every_epochs = 1;
  std::optional<Located<std::string>> metric;

  void declare(Keys& keys);  // NOLINT(bugprone-derived-method-shadowing-base-method): it is found by type.
  // `validate: false`, which ends the carrying over of an earlier stage's validation.
  bool is_off() const;
};

struct EarlyStoppingConfig {
  static constexpr std::string_view kShorthand = "patience";

  int64_t patience = 0;
  double min_delta = 0;
  Location where;

  void declare(Keys& keys);
};

struct CopyConfig {
  static constexpr std::string_view kShorthand = "model";

  Located<std::string> model;
  std::vector<Located<std::string>> modules;
  bool once = false;

  void declare(Keys& keys);
};

struct AverageConfig {
  static constexpr std::string_view kShorthand = "model";

  Located<std::string> model;
  double decay = 0.999;
  bool warmup = true;

  void declare(Keys& keys);
};

// What one stage does with one model.
struct StageModelConfig {
  Redesign redesign;
  std::vector<Located<std::string>> frozen_modules;
  std::optional<Located<bool>> requires_grad;
  bool live_statistics = false;
  Located<bool> int8;
  std::optional<CopyConfig> copy_from;
  bool reinitialize = false;
  std::optional<AverageConfig> average_of;

  void declare(Keys& keys);
  // Whether the stage starts it from other weights than it had.
  bool is_restarted() const { return copy_from || reinitialize || average_of; }
};

struct StageConfig {
  std::string name;
  std::optional<int64_t> epochs;
  std::optional<int64_t> steps;
  std::optional<TrainConfig> train;
  std::optional<ValidateConfig> validate;
  std::optional<EarlyStoppingConfig> early_stopping;
  std::optional<Amp> amp;
  int64_t grad_accum_step = 1;
  std::optional<double> max_grad_norm;
  int64_t round = 1;
  NamedList<StageModelConfig> models;
  NamedList<std::shared_ptr<DerivedInput>> inputs;
  NamedList<std::shared_ptr<Loss>> losses;
  std::vector<std::shared_ptr<Optimizer>> optimizers;
  std::shared_ptr<Scheduler> scheduler;
  Location where;

  void declare(Keys& keys);

  // The model's entry under `models`, or the defaults.
  const StageModelConfig& settings_of(std::string_view model) const;
  bool mentions(std::string_view model) const;
};

}  // namespace retort
