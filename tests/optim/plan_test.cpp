#include "tests/optim/toy.h"

namespace retort::testing {
namespace {

using ::testing::Pair;

std::string refusal(const std::string& optimizers, const std::string& scheduler = {}) {
  return mistake_from([&] { Toy().optimizers(optimizers, scheduler); });
}

TEST(OptimizerPlan, GivesEachGroupItsNameAndNearestScheduler) {
  const Toy toy;
  OptimizerPlan plan = toy.plan(R"(
    - {type: sgd, lr: 1, modules: bn, scale_lr: true}
    - type: adam
      lr: 1
      name: rest
      modules: [conv, fc]
      scheduler: {type: exponential, gamma: 0.25}
      module_wise_params:
        - {module: conv.bias, lr: 2}
        - {module: fc, name: head, scheduler: constant})",
                                "{type: exponential, gamma: 0.5}");
  plan.processes = 3;
  OptimizerSet set(plan);
  set.end_epoch();
  EXPECT_THAT(set.rates(),
              ElementsAre(Pair("bn", 1.5), Pair("rest", 0.25), Pair("conv.bias", 0.5), Pair("head", 1)));
  EXPECT_TRUE(strip_prefix(set.state(), "tensors").empty());
}

TEST(OptimizerPlan, IsDescribedByGroup) {
  const OptimizerSet set = Toy().optimizers(
      "{type: sgd, lr: 0.1, momentum: 0.9, no_decay: bias, module_wise_params: {module: fc, scheduler: "
      "plateau}}",
      "{type: multi_step, milestones: 1, warmup: {steps: 2, start_factor: 0.5}}");
  EXPECT_EQ(
      set.describe(),
      "default: 3 tensors (42 parameters, 1 of the tensors without decay); sgd with lr 0.1, momentum 0.9; "
      "multi_step by epoch with 2 steps of warm-up: first rate 0.05, peak 0.1, last 0.01\n"
      "fc: 1 tensor (6 parameters); sgd with lr 0.1, momentum 0.9; "
      "plateau by validation: first rate 0.1, peak 0.1, last at most 0.1\n");
}

TEST(OptimizerPlan, PutsEveryTrainableTensorInOneGroup) {
  EXPECT_THAT(refusal("{type: sgd, modules: conv}"), HasSubstr("no optimizer trains bn.weight, fc.weight"));
  EXPECT_THAT(refusal("[{type: sgd, modules: [conv, bn, fc]}, {type: adam, modules: tied}]"),
              HasSubstr("an earlier optimizer already trains fc.weight"));
  EXPECT_THAT(refusal("[{type: sgd, modules: conv}, {type: adam}]"), HasSubstr("needs 'modules'"));
  EXPECT_THAT(refusal("{type: sgd, module_wise_params: [{module: conv}, {module: conv.bias}]}"),
              HasSubstr("an earlier group already holds conv.bias"));
  EXPECT_THAT(
      refusal(
          "[{type: sgd, modules: [conv, bn], module_wise_params: [{module: fc}]}, {type: sgd, modules: fc}]"),
      HasSubstr("`modules` leave out fc.weight"));
  EXPECT_THAT(refusal("{type: sgd, module_wise_params: [{module: fc, name: default}]}"),
              HasSubstr("two groups are called 'default'"));
}

TEST(OptimizerPlan, ReportsAllMistakesAtOnceWithoutTheirEchoes) {
  EXPECT_THAT(
      refusal("type: sgd\nmodules: [conv, frozen, bm]", "{type: cosine, warmup: {epochs: 3}}"),
      AllOf(HasSubstr("test.yaml:2:17"), HasSubstr("nothing in 'frozen' trains"), HasSubstr("no module 'bm'"),
            HasSubstr("longer than training"), Not(HasSubstr("no optimizer trains"))));
}

TEST(OptimizerPlan, ChecksOverridesAsStrictlyAsTheOptimizer) {
  EXPECT_THAT(
      refusal("{type: sgd, module_wise_params: [{module: fc, momentun: 0, lr: -1, betas: [0, 0]}, {lr: 1}]}"),
      AllOf(HasSubstr("did you mean 'momentum'"), HasSubstr("must be at least 0"),
            HasSubstr("unknown key 'betas'"), HasSubstr("'module' is required")));
  EXPECT_THAT(
      refusal("{type: sgd, momentum: 0.9, nesterov: true, module_wise_params: [{module: fc, momentum: 0}]}"),
      HasSubstr("Nesterov momentum needs"));
  EXPECT_THAT(refusal("{type: adam, betas: [0.9], no_decay: [biases]}"),
              AllOf(HasSubstr("a list of 2"), HasSubstr("did you mean 'bias'")));
}

TEST(OptimizerPlan, RefusesSchedulesThatMakeNoSense) {
  const Horizon long_run{.epochs = 30, .steps = 3000};
  EXPECT_THAT(mistake_from([&] { Toy().optimizers("sgd", "polynomial", long_run); }),
              HasSubstr("`total_iters: 30`"));
  EXPECT_THAT(refusal("sgd", "{type: one_cycle, total_steps: 5}"), HasSubstr("training goes on to 8"));
  EXPECT_THAT(refusal("sgd", "{type: exponential, gamma: 1e100, interval: step}"), HasSubstr("infinity"));
  EXPECT_THAT(refusal("sgd", "inverse_sqrt"), HasSubstr("a 'warmup' or a 'timescale'"));
  EXPECT_THAT(refusal("sgd", "{type: plateau, interval: step}"), HasSubstr("counts validations"));
  EXPECT_THAT(refusal("sgd", "{type: cosine, warmup: {epochs: 1, steps: 1}}"),
              HasSubstr("either 'epochs' or 'steps'"));
  EXPECT_THAT(
      refusal("{type: sgd, module_wise_params: [{module: fc, lr: 1}]}", "{type: one_cycle, max_lr: 0.1}"),
      HasSubstr("would replace this group's 'lr'"));
}

TEST(OptimizerPlan, EveryComponentListsItsKeys) {
  register_optim(registry());
  for (const Registry::Entry& entry : registry().entries()) {
    EXPECT_FALSE(describe_keys([&](Keys& keys) { entry.create()->declare(keys); }).empty()) << entry.name;
  }
}

}  // namespace
}  // namespace retort::testing
