#include <ATen/ATen.h>

#include "tests/optim/toy.h"

namespace retort::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

// The rate of each step from a configured 0.1, with a validation after each.
std::vector<double> rates_of(const std::string& scheduler, Horizon horizon) {
  const std::vector<double> scores = numbers(reference_cases("scores").front());
  OptimizerSet set = Toy().optimizers("{type: sgd, lr: 0.1}", scheduler, horizon);
  std::vector<double> rates;
  for (int64_t step = 0; step < horizon.steps; ++step) {
    rates.push_back(set.rates().front().second);
    take_step(set);
    set.report(set.needs_top1() ? 0 : scores.at(step), set.needs_top1() ? scores.at(step) : 0);
    if ((step + 1) % (horizon.steps / horizon.epochs) == 0) {
      set.end_epoch();
    }
  }
  return rates;
}

auto are_near(const std::vector<double>& rates) { return Pointwise(DoubleNear(2e-8), rates); }

TEST(Schedulers, MatchPyTorchByEpochAndByStep) {
  const std::vector<ConfigNode> cases = reference_cases("schedulers");
  ASSERT_FALSE(cases.empty());
  for (const ConfigNode& reference : cases) {
    const std::string config = to_yaml(*reference.find("config"));
    const auto as_in_pytorch = are_near(numbers(*reference.find("rates")));
    EXPECT_THAT(rates_of(config, {.epochs = 20, .steps = 20}), as_in_pytorch) << config;
    EXPECT_THAT(rates_of(config, {.epochs = 2, .steps = 20, .counted_in_steps = true}), as_in_pytorch)
        << config;
  }
}

TEST(Schedulers, TakeTheIntervalThatIsGiven) {
  EXPECT_THAT(rates_of("{type: exponential, gamma: 0.5}", {2, 4}), are_near({0.1, 0.1, 0.05, 0.05}));
  EXPECT_THAT(rates_of("{type: exponential, gamma: 0.5, interval: step}", {1, 3}),
              are_near({0.1, 0.05, 0.025}));
  EXPECT_THAT(rates_of("{type: exponential, gamma: 0.5, interval: epoch}", {1, 2, true}),
              are_near({0.1, 0.1}));
}

TEST(Schedulers, WarmUpByStepUnderACurveByEpoch) {
  EXPECT_THAT(rates_of("{type: cosine, warmup: {epochs: 1, start_factor: 0.2}}", {3, 6}),
              are_near({0.02, 0.06, 0.1, 0.1, 0.05, 0.05}));
  EXPECT_THAT(rates_of("{type: cosine, warmup: {steps: 1, start_factor: 0}}", {3, 6}),
              are_near({0, 0.1, 0.1, 0.1, 0.05, 0.05}));
  EXPECT_THAT(rates_of("{type: constant, warmup: {epochs: 1, start_factor: 0}}", {1, 3, true, 2}),
              are_near({0, 0.05, 0.1}));
}

TEST(Schedulers, InverseSqrtIsTheTransformerSchedule) {
  std::vector<double> expected{0};
  for (int step = 1; step < 20; ++step) {
    expected.push_back(0.1 * std::min(step / 4.0, std::sqrt(4.0 / step)));
  }
  EXPECT_THAT(rates_of("{type: inverse_sqrt, warmup: {steps: 4, start_factor: 0}}", {2, 20}),
              are_near(expected));
  EXPECT_NEAR(rates_of("{type: inverse_sqrt, timescale: 2}", {1, 7}).back(), 0.05, 1e-12);
}

TEST(Schedulers, OneCycleStaysFiniteInTinyRuns) {
  for (const int64_t steps : {1, 2, 4}) {
    EXPECT_THAT(rates_of("{type: one_cycle, pct_start: 0.5}", {1, steps}),
                ::testing::Each(DoubleNear(0.05, 0.0501)));
  }
}

TEST(Schedulers, PlateauSaysWhatItNeeds) {
  EXPECT_FALSE(Toy().optimizers("sgd", "cosine").needs_validation());
  OptimizerSet set = Toy().optimizers("sgd", "{type: plateau, mode: max}");
  EXPECT_TRUE(set.needs_validation());
  EXPECT_THAT(mistake_from([&] { set.report(1, {}); }), HasSubstr("watches the top-1"));
}

TEST(ScheduledNumber, MovesAndThenHolds) {
  register_schedules(registry());
  const auto linear = from_yaml<ScheduledNumber>("{type: linear, from: 4, to: 2, epochs: 4}");
  EXPECT_DOUBLE_EQ(linear.at(0.5, 1000), 3.75);
  EXPECT_EQ(linear.at(9, 0), 2);
  EXPECT_EQ(linear.lowest(), 2);
  EXPECT_EQ(linear.describe(), "linear from 4 to 2 over 4 epochs");

  const auto cosine = from_yaml<ScheduledNumber>("{type: cosine, from: 0, to: 1, steps: 3}");
  EXPECT_NEAR(cosine.at(50, 1), 0.25, 1e-12);
  EXPECT_EQ(cosine.at(0, 4), 1);
  EXPECT_FALSE(cosine.is_constant());
  EXPECT_EQ(from_yaml<ScheduledNumber>("0.5").at(3, 3), 0.5);
  EXPECT_THAT(mistake_from([] { from_yaml<ScheduledNumber>("{type: linear, from: 0, to: 1}"); }),
              HasSubstr("either 'epochs' or 'steps'"));
}

}  // namespace
}  // namespace retort::testing
