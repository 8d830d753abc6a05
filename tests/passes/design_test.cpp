#include "passes/pruning.h"
#include "tests/support/test_models.h"

namespace retort::testing {
namespace {

using ::testing::Key;

class Passes : public ::testing::Test {
 public:
  TestStage stage(const std::string& redesign = "{}") const {
    return {{student, teacher}, batch, {{"student", redesign}}};
  }

  std::string refusal(const std::string& redesign, const std::string& hook = "student") const {
    return mistake_from([&] { stage(redesign).design.value({hook, {"kd.yaml", 3, 7, "target"}}); });
  }

  NamedTensors snapshot() const {
    NamedTensors state = student->full_state();
    for (auto& [name, tensor] : state) {
      tensor = tensor.detach().clone();
    }
    return state;
  }

  NamedTensors batch = image_batch();
  std::shared_ptr<Model> student = make_model("student", "resnet14", batch);
  std::shared_ptr<Model> teacher = make_model("teacher", "resnet8", batch);
};

TEST_F(Passes, HooksNameInputsOutputsAndNegativeIndices) {
  const Tensors values = stage().evaluate({"student.layer1", "student.layer1.-1", "student.layer2.0@input",
                                           "student.fc@input", "student.layer3", "student@input", "labels"});
  EXPECT_TRUE(values[0].equal(values[1]));
  EXPECT_TRUE(values[0].equal(values[2]));
  EXPECT_TRUE(is_close(values[3], values[4].mean({2, 3})));
  EXPECT_TRUE(values[5].equal(batch.at("inputs")));
  EXPECT_TRUE(values[6].equal(batch.at("labels")));
}

TEST_F(Passes, AHookBeforeAReluKeepsItsNegativesAndItsGradient) {
  for (const bool optimize : {false, true}) {
    TestStage hooked = stage();
    const Tensors values = hooked.train({"student.bn1", "student.relu"}, {.optimize = optimize});
    const NamedTensors state = hooked.state();
    const at::Tensor twin = at::batch_norm(
        at::conv2d(batch.at("inputs"), state.at("student.conv1.weight"), {}, 1, 1),
        state.at("student.bn1.weight"), state.at("student.bn1.bias"), {}, {}, true, 0, 1e-5, false);
    EXPECT_TRUE(is_close(values[0], twin));
    const NamedTensors expected = hooked.gradients(twin.sin().mean() + twin.relu().mean());
    for (const auto& [name, gradient] : hooked.gradients(values[0].sin().mean() + values[1].mean())) {
      EXPECT_TRUE(is_close(gradient, expected.at(name))) << name;
    }
    EXPECT_LT(hooked.evaluate({"student.bn1", "student"}, {.optimize = optimize})[0].min().item<float>(), 0);
  }
}

TEST_F(Passes, AModuleCalledTwiceNeedsItsCallNamed) {
  const std::string block = "student.layer1.0";
  const Tensors values = stage().evaluate({block + ".relu#0", block + ".bn1", block + ".relu#-1", block}, {});
  EXPECT_TRUE(is_close(values[0], values[1].relu()));
  EXPECT_TRUE(values[2].equal(values[3]));
  EXPECT_FALSE(values[0].equal(values[2]));
  EXPECT_THAT(refusal("{}", block + ".relu"), AllOf(HasSubstr("called 2 times"), HasSubstr("relu#1")));
  EXPECT_THAT(refusal("{}", block + ".relu#2"), HasSubstr("called 2 times"));
}

TEST_F(Passes, AHookThatCannotFireIsAMistake) {
  EXPECT_THAT(
      refusal("{}", "teacher.layer_2"),
      AllOf(HasSubstr("kd.yaml:3:7"), HasSubstr("teacher has no module 'layer_2'"), HasSubstr("'layer2'")));
  EXPECT_THAT(refusal("{}", "teachr.layer2"), AllOf(HasSubstr("no model 'teachr'"), HasSubstr("'teacher'")));
  EXPECT_THAT(refusal("{}", "student.layer1.-3"), HasSubstr("no module 'layer1.-3'"));
  EXPECT_THAT(refusal("{}", "student.fc@inptu"), HasSubstr("'@input'"));
  EXPECT_THAT(refusal("{}", "student.relu#x"), HasSubstr("names no call"));
  EXPECT_THAT(refusal("{}", "student."), HasSubstr("no module"));
  EXPECT_THAT(refusal("sequential: [conv1, bn1]", "student.layer2"), HasSubstr("does not run in this stage"));
}

TEST_F(Passes, OnlyWhatIsReadRuns) {
  TestStage hint = stage();
  const NamedTensors used = tensors_used(hint.graph({"student.bn1"})).members_among(hint.state());
  EXPECT_THAT(used, ElementsAre(Key("student.bn1.bias"), Key("student.bn1.num_batches_tracked"),
                                Key("student.bn1.running_mean"), Key("student.bn1.running_var"),
                                Key("student.bn1.weight"), Key("student.conv1.weight")));
}

TEST_F(Passes, ARedesignChainsNestedModulesAndAdaptations) {
  const at::Tensor inner = stage().evaluate({"student.layer2.0.conv1"})[0];
  TestStage redesigned = stage(R"(
    sequential: [conv1, bn1, relu, layer1.0, layer1.-1, layer2.0.conv1, +project]
    adaptations: {project: {type: conv2d, out_channels: 5, kernel_size: 1}})");
  const NamedTensors state = student->full_state();
  EXPECT_TRUE(is_close(redesigned.evaluate({"student"})[0],
                       at::conv2d(inner, state.at("project.weight"), state.at("project.bias"))));
  EXPECT_FALSE(state_of(*student->root).contains("project.weight"));
  EXPECT_EQ(stage().info("student").shape, (Shape{4, 10}));
}

TEST_F(Passes, SideBranchesHangOffAnyValue) {
  TestStage branched = stage(R"(
    adaptations:
      second: {type: tanh, input: first}
      first: {type: linear, out_features: 3, input: fc@input}
      borrowed: {type: relu, input: teacher.conv1})");
  const Tensors values =
      branched.evaluate({"student.second", "student.fc@input", "student.borrowed", "teacher.conv1"});
  const NamedTensors state = student->full_state();
  EXPECT_TRUE(
      is_close(values[0], at::linear(values[1], state.at("first.weight"), state.at("first.bias")).tanh()));
  EXPECT_TRUE(values[2].equal(values[3].relu()));
}

TEST_F(Passes, ALaterStageGetsTheSameAdaptation) {
  const std::string head = "adaptations: {head: {type: linear, out_features: 3, input: fc}}";
  stage(head);
  const at::Tensor weight = student->full_state().at("head.weight");
  stage(head);
  EXPECT_TRUE(student->full_state().at("head.weight").is_same(weight));
  EXPECT_EQ(stage().info("student.head").shape, (Shape{4, 3}));
  EXPECT_THAT(refusal("adaptations: {head: {type: linear, out_features: 4, input: fc}}"),
              HasSubstr("an earlier stage made 'head' with out_features '3', not '4'"));
  EXPECT_THAT(refusal("adaptations: {head: {type: linear, out_features: 3, input: fc@input}}"),
              HasSubstr("needs 10 features"));
}

TEST_F(Passes, AnImpossibleRedesignIsAMistake) {
  EXPECT_THAT(refusal("sequential: [conv1, layer2.1]"),
              HasSubstr("cannot take a value of shape [N, 16, 8, 8]"));
  EXPECT_THAT(refusal("sequential: [conv1, layer_1]"),
              AllOf(HasSubstr("test.yaml:1:21"), HasSubstr("'layer1'")));
  EXPECT_THAT(refusal("sequential: [conv1, fc]"), HasSubstr("`flatten`"));
  EXPECT_THAT(refusal("sequential: [conv1, '']"), HasSubstr("names no module"));
  EXPECT_THAT(refusal("{sequential: [+actt], adaptations: {act: relu}}"), HasSubstr("'act'"));
  EXPECT_THAT(refusal("{sequential: [act], adaptations: {act: relu}}"), HasSubstr("write +act"));
  EXPECT_THAT(refusal("adaptations: {act: relu}"), HasSubstr("has no place"));
  EXPECT_THAT(refusal("adaptations: {fc: {type: relu, input: bn1}}"), HasSubstr("already has a module 'fc'"));
  EXPECT_THAT(refusal("adaptations: {a.b: {type: relu, input: bn1}}"), HasSubstr("'a.b'"));
  EXPECT_THAT(refusal("adaptations: {a: {type: relu, input: b}, b: {type: relu, input: a}}"),
              HasSubstr("depends on its own output"));
}

TEST_F(Passes, FreezingFixesParametersAndStatistics) {
  for (const bool optimize : {false, true}) {
    TestStage frozen = stage();
    for (const char* pattern :
         {"student.conv1", "student.bn1", "student.layer2", "student.layer3.instance(BatchNorm2d)"}) {
      frozen.freeze(pattern);
    }
    const NamedTensors before = snapshot();
    const Tensors values = frozen.train({"student", "student.relu"}, {.optimize = optimize});
    EXPECT_FALSE(values[1].requires_grad());
    const NamedTensors gradients = frozen.gradients(values[0].square().sum());
    for (const auto& [name, tensor] : student->full_state()) {
      const bool in_norm = name.contains("bn") || name.contains("downsample.1");
      const bool learns =
          name.starts_with("layer1") || name.starts_with("fc") || (name.starts_with("layer3") && !in_norm);
      const bool is_parameter = name.ends_with("weight") || name.ends_with("bias");
      EXPECT_EQ(is_parameter ? gradients.contains("student." + name) : !tensor.equal(before.at(name)), learns)
          << name;
    }
  }
}

TEST_F(Passes, LiveStatisticsMoveWithoutGradients) {
  TestStage live = stage();
  live.freeze("student", /*live_statistics=*/true);
  const at::Tensor before = snapshot().at("bn1.running_mean");
  const Tensors values = live.train({"student", "student.conv1"}, {});
  EXPECT_FALSE(values[0].requires_grad());
  EXPECT_TRUE(is_close(snapshot().at("bn1.running_mean"), 0.9 * before + 0.1 * values[1].mean({0, 2, 3})));
}

TEST_F(Passes, AnAdaptationTrainsOnAFrozenModel) {
  TestStage adapted = stage("adaptations: {head: {type: linear, out_features: 3, input: fc@input}}");
  adapted.freeze("student");
  EXPECT_THAT(adapted.gradients(adapted.train({"student.head"}, {})[0].sum()),
              ElementsAre(Key("student.head.bias"), Key("student.head.weight")));
}

TEST_F(Passes, SelectionMatchesWholeSegmentsAndKnownTypes) {
  const auto deep = make_model("deep", "resnet110", batch);
  EXPECT_EQ(deep->select("layer1.1.instance(Conv2d)").size(), 2);
  EXPECT_EQ(deep->select("instance(BasicBlock)").size(), 54);
  EXPECT_THAT(mistake_from([&] { deep->select("instance(BatchNorm)"); }), HasSubstr("'BatchNorm2d'"));
}

TEST(Freezing, HoldsATiedWeightForAllItsOwners) {
  TestStage stage({make_model("model", "tiny_transformer", token_batch())}, token_batch());
  stage.freeze("model.embedding");
  const NamedTensors gradients = stage.gradients(stage.train({"model"})[0].sum());
  EXPECT_FALSE(gradients.contains("model.head.weight"));
  EXPECT_TRUE(gradients.contains("model.head.bias"));
}

}  // namespace
}  // namespace retort::testing
