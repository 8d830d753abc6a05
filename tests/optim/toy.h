#pragma once

#include <string>
#include <vector>

#include "optim/loss_scaler.h"
#include "optim/optimizer_set.h"
#include "tests/support/expectations.h"

namespace retort::testing {

// The same numbers as `wave` in make_optim.py.
at::Tensor wave(at::IntArrayRef shape, int64_t phase);

// The cases in one section of optim.json.
std::vector<ConfigNode> reference_cases(const std::string& section);
std::vector<double> numbers(const ConfigNode& list);

std::shared_ptr<Scheduler> scheduler_from(const std::string& yaml);

::testing::AssertionResult is_identical(const NamedTensors& actual, const NamedTensors& expected);
NamedTensors cloned(const NamedTensors& tensors);

// The parameters of the reference cases, and also `tied.weight`, which is `fc.weight`, and `frozen.weight`.
struct Toy {
  static constexpr Horizon kHorizon{.epochs = 2, .steps = 8};

  Toy();

  OptimizerPlan plan(const std::string& optimizers, const std::string& scheduler = {},
                     Horizon horizon = kHorizon) const;
  OptimizerSet optimizers(const std::string& yaml, const std::string& scheduler = {},
                          Horizon horizon = kHorizon) const;

  // `fc.weight` gets none before step 2.
  void give_gradients(int64_t step) const;
  // Runs the steps in [first, end), in epochs of four.
  void train(OptimizerSet& set, int64_t first, int64_t end) const;
  void use_channels_last() const;
  at::Tensor weights() const;

  std::vector<TrainableTensor> trainable;
  NamedTensors parameters;
};

// Whether every optimizer made its update.
inline bool take_step(OptimizerSet& set, std::optional<double> max_grad_norm = std::nullopt,
                      double loss_scale = 1) {
  return set.finish_step(set.start_step(max_grad_norm, at::scalar_tensor(loss_scale, at::kDouble))).skipped ==
         0;
}

}  // namespace retort::testing
