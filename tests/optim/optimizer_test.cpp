#include <ATen/ATen.h>

#include <limits>

#include "tests/optim/toy.h"

namespace retort::testing {
namespace {

using ::testing::Pair;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

TEST(Optimizers, MatchPyTorchInAnyMemoryFormat) {
  const std::vector<ConfigNode> cases = reference_cases("optimizers");
  ASSERT_FALSE(cases.empty());
  for (const ConfigNode& reference : cases) {
    for (const int64_t format_changes_at : {0, 3, 8}) {
      const std::string config = to_yaml(*reference.find("config"));
      const Toy toy;
      OptimizerSet set = toy.optimizers(config);
      toy.train(set, 0, format_changes_at);
      toy.use_channels_last();
      toy.train(set, format_changes_at, 8);
      EXPECT_TRUE(is_close(toy.weights(), at::tensor(numbers(*reference.find("weights"))), 2e-6)) << config;
    }
  }
}

TEST(Optimizers, StepATiedWeightOnceAndClearItsGradient) {
  const Toy toy;
  OptimizerSet set =
      toy.optimizers("{type: sgd, lr: 1, module_wise_params: [{module: [fc, tied], lr: 0.5}]}");
  const at::Tensor weight = toy.parameters.at("fc.weight");
  const int64_t version = weight._version();
  (weight.sum() + 2 * toy.parameters.at("tied.weight").sum()).backward();
  take_step(set);
  EXPECT_TRUE(is_close(weight, wave({2, 3}, -3) - 1.5));
  EXPECT_FALSE(weight.grad().defined());
  EXPECT_GT(weight._version(), version);
}

TEST(Optimizers, ClipEachOnItsOwn) {
  const Toy toy;
  OptimizerSet set = toy.optimizers(R"(
    - {type: sgd, lr: 1, modules: [conv, bn]}
    - {type: sgd, lr: 1, modules: fc, max_grad_norm: 0.5})");
  const at::Tensor before = toy.weights();
  toy.give_gradients(2);
  take_step(set, 2);
  const auto moves = (toy.weights() - before).split(42);
  EXPECT_NEAR(moves[0].norm().item<double>(), 2, 1e-5);
  EXPECT_NEAR(moves[1].norm().item<double>(), 0.5, 1e-5);
}

TEST(Optimizers, SkipOnlyTheOneWhoseGradientsAreNotFinite) {
  for (const double poison : {kInfinity, -kInfinity, std::numeric_limits<double>::quiet_NaN()}) {
    const Toy toy;
    OptimizerSet set = toy.optimizers("[{type: adamw, modules: [conv, bn]}, {type: sgd, modules: fc}]");
    toy.train(set, 0, 3);
    const auto before = toy.weights().split(42);
    const NamedTensors moments = cloned(strip_prefix(set.state(), "tensors"));
    toy.give_gradients(3);
    toy.parameters.at("conv.weight").grad().view(-1)[17].fill_(poison);
    EXPECT_FALSE(take_step(set, 1));
    EXPECT_TRUE(toy.weights().split(42)[0].equal(before[0]));
    EXPECT_FALSE(toy.weights().split(42)[1].equal(before[1]));
    EXPECT_TRUE(is_identical(strip_prefix(set.state(), "tensors"), moments));
    EXPECT_FALSE(toy.parameters.at("conv.weight").grad().defined());
  }
}

TEST(LossScaler, MatchesPyTorchWhileRestoredAtEveryStep) {
  const Toy toy;
  OptimizerSet set = toy.optimizers("{type: sgd, lr: 0.1}");
  const at::Tensor weight = toy.parameters.at("conv.weight").view(-1)[0];
  NamedTensors state = LossScaler().state();
  for (const ConfigNode& reference : reference_cases("scaler")) {
    LossScaler scaler(1, 3);
    scaler.restore(state);
    const bool overflows = read_as<bool>(*reference.find("overflows"));
    (weight * (overflows ? kInfinity : 1) * scaler.value()).backward();
    const bool applied = take_step(set, 5, scaler.value());
    scaler.update(applied);
    EXPECT_EQ(applied, !overflows);
    EXPECT_EQ(scaler.value(), read_as<double>(*reference.find("scale")));
    EXPECT_NEAR(weight.item<double>(), read_as<double>(*reference.find("weight")), 1e-6);
    state = scaler.state();
  }
}

TEST(LossScaler, NeverReachesZero) {
  LossScaler scaler;
  for (int step = 0; step < 2000; ++step) {
    scaler.update(false);
  }
  EXPECT_GT(static_cast<float>(scaler.value()), 0);
}

TEST(OptimizerState, ContinuesBitForBitFromAnyStep) {
  for (const char* config : {"{type: sgd, lr: 0.1, momentum: 0.9, dampening: 0.5, scheduler: cosine}",
                             "{type: adam, amsgrad: true, scheduler: {type: one_cycle, warmup: {steps: 2}}}",
                             "{type: rmsprop, centered: true, momentum: 0.5,"
                             " scheduler: {type: plateau, patience: 1, cooldown: 1}}"}) {
    for (int64_t stop = 0; stop < 8; ++stop) {
      const Toy unbroken;
      const Toy resumed;
      unbroken.use_channels_last();
      resumed.use_channels_last();
      OptimizerSet first = unbroken.optimizers(config);
      unbroken.train(first, 0, stop);

      OptimizerPlan reordered = resumed.plan(config);
      std::ranges::reverse(reordered.trainable);
      OptimizerSet second(reordered);
      second.restore(cloned(first.state()));
      for (const auto& [name, tensor] : unbroken.parameters) {
        resumed.parameters.at(name).detach().copy_(tensor.detach());
      }
      EXPECT_EQ(second.rates(), first.rates());

      unbroken.train(first, stop, 8);
      resumed.train(second, stop, 8);
      EXPECT_TRUE(resumed.weights().equal(unbroken.weights())) << config << " at " << stop;
      EXPECT_TRUE(is_identical(second.state(), first.state()));
    }
  }
}

TEST(OptimizerState, KeepsItsPlaceUnderALongerHorizon) {
  const Toy toy;
  OptimizerSet first = toy.optimizers("{type: sgd, lr: 1}", "cosine");
  toy.train(first, 0, 8);
  OptimizerSet longer = toy.optimizers("{type: sgd, lr: 1}", "cosine", {.epochs = 4, .steps = 16});
  longer.restore(first.state());
  EXPECT_NEAR(longer.rates()[0].second, 0.5, 1e-12);
}

TEST(OptimizerState, IsRefusedWhenItDoesNotFit) {
  const Toy toy;
  OptimizerSet set = toy.optimizers("adam");
  const auto refusal_with = [&](const std::string& name, const at::Tensor& tensor) {
    NamedTensors state = toy.optimizers("adam").state();
    state[name] = tensor;
    return mistake_from([&] { set.restore(state); });
  };
  EXPECT_THAT(refusal_with("tensors.fc.weight.exp_avg", at::ones({3})),
              HasSubstr("has shape [3], not [2, 3]"));
  EXPECT_THAT(refusal_with("tensors.head.weight.exp_avg", at::ones({3})), HasSubstr("belongs to none"));
  EXPECT_THAT(refusal_with("schedules.default.steps", at::full({}, -1)), HasSubstr("cannot be negative"));
  EXPECT_THAT(mistake_from([&] { set.restore({}); }), HasSubstr("has no 'schedules.default.steps'"));
}

TEST(OptimizerState, OutlivesANewScheduler) {
  const Toy toy;
  OptimizerSet set = toy.optimizers("{type: adam, lr: 1}", "{type: exponential, gamma: 0.1}");
  toy.train(set, 0, 8);
  const NamedTensors moments = cloned(strip_prefix(set.state(), "tensors"));
  set.reschedule(scheduler_from("{type: exponential, gamma: 0.5}"), Toy::kHorizon);
  set.end_epoch();
  EXPECT_THAT(set.rates(), ElementsAre(Pair("default", 0.5)));
  EXPECT_TRUE(is_identical(strip_prefix(set.state(), "tensors"), moments));
}

}  // namespace
}  // namespace retort::testing
