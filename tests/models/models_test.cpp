#include "tests/support/test_models.h"

namespace retort::testing {
namespace {

TEST(ImageModels, AreTheirTopModulesInARow) {
  const NamedTensors batch = image_batch({2, 1, 32, 32});
  for (const char* type : {"resnet18", "mobilenet_v3_small", "shufflenet_v2_x0_5", "densenet_bc_k12_depth100",
                           "wide_resnet16_2", "cifar_vgg8", "deit_tiny_patch16_224"}) {
    const auto model = make_model("m", type, batch);
    const auto steps = model->root->children() | std::views::transform(&Module::Child::name);
    TestStage redesigned({model}, batch, {{"m", fmt::format("sequential: [{}]", fmt::join(steps, ", "))}});
    EXPECT_TRUE(redesigned.evaluate({"m"})[0].equal(TestStage({model}, batch).evaluate({"m"})[0])) << type;
  }
}

TEST(CifarResNets, CountTheirFlops) {
  const NamedTensors batch = image_batch({2, 3, 32, 32});
  TestStage stage({make_model("model", "resnet8", batch)}, batch);
  const int64_t multiply_adds = 1024 * 16 * 9 * (3 + 16 + 16) + 256 * 32 * (9 * 16 + 9 * 32 + 16) +
                                64 * 64 * (9 * 32 + 9 * 64 + 32) + 64 * 10;
  EXPECT_EQ(stage.graph({"model"}).flops(), 2 * multiply_adds);
}

TEST(ConvNet, IsBlocksAndADenseHead) {
  const NamedTensors batch = image_batch({2, 1, 7, 6});
  const auto model = make_model("model", "{type: convnet, channels: [4], hidden: [5], dropout: 0.5}", batch);
  const NamedTensors state = model->full_state();
  const NamedTensors norm = strip_prefix(state, "features.0.bn");
  at::Tensor x = at::conv2d(batch.at("inputs"), state.at("features.0.conv.weight"), {}, 1, 1);
  x = at::batch_norm(x, norm.at("weight"), norm.at("bias"), norm.at("running_mean"), norm.at("running_var"),
                     false, 0.1, 1e-5, false);
  x = at::max_pool2d(x.relu(), 2).flatten(1);
  x = at::linear(x, state.at("hidden.0.linear.weight"), state.at("hidden.0.linear.bias")).relu();
  EXPECT_TRUE(is_close(TestStage({model}, batch).evaluate({"model"})[0],
                       at::linear(x, state.at("fc.weight"), state.at("fc.bias"))));
}

TEST(Mlp, TakesItsSizesFromTheData) {
  const auto model = make_model("model", "{type: mlp, hidden: [7, 5]}", image_batch({2, 3, 4, 4}));
  EXPECT_EQ(count_elements(parameters_of(*model->root)), (48 + 1) * 7 + (7 + 1) * 5 + (5 + 1) * 10);
}

TEST(Models, RefuseDataThatDoesNotFit) {
  EXPECT_THAT(mistake_from([] { make_model("model", "resnet8", image_batch({2, 12})); }),
              HasSubstr("takes images of shape [C, H, W], but a sample has shape [12]"));
  EXPECT_THAT(
      mistake_from([] { make_model("model", "{type: convnet, channels: [2, 2, 2, 2]}", image_batch()); }),
      HasSubstr("4 blocks halve a 8x8 image to nothing"));
  EXPECT_THAT(mistake_from([] { component<Architecture>("mlp")->build({{3}, std::nullopt}); }),
              HasSubstr("'num_classes' is required"));
  EXPECT_THAT(mistake_from([] {
                TestStage({make_model("model", "{type: resnet8, in_channels: 1}", image_batch())},
                          image_batch());
              }),
              HasSubstr("model.conv1 (Conv2d) cannot take a value of shape [N, 3, 8, 8]"));
}

TEST(TinyTransformer, CountsItsTiedWeightOnceAndSumsItsGradients) {
  const NamedTensors batch = token_batch();
  const auto model = make_model("model", "{type: tiny_transformer, width: 4, max_length: 5}", batch);
  const NamedTensors parameters = parameters_of(*model->root);
  ASSERT_TRUE(parameters.at("head.weight").is_same(parameters.at("embedding.weight")));
  const int64_t block = (3 * 16 + 2 * 4) + (2 * 32 + 8 + 4) + 2 * 8;
  EXPECT_EQ(count_elements(parameters), 10 * 4 + 5 * 4 + 2 * block + 10);

  TestStage stage({model}, batch);
  const Tensors values = stage.train({"model", "model.head@input", "model.embedding"});
  const at::Tensor loss = values[0].square().sum();
  const at::Tensor at_embedding = torch::autograd::grad({loss}, {values[2]}, {}, /*retain_graph=*/true)[0];
  const at::Tensor expected = (2 * values[0].flatten(0, 1).t().mm(values[1].flatten(0, 1)))
                                  .index_add(0, batch.at("inputs").flatten(), at_embedding.flatten(0, 1));
  EXPECT_TRUE(is_close(stage.gradients(loss).at("model.head.weight"), expected, 1e-4));
}

TEST(TinyTransformer, CarriesItsMaskAndIgnoresPadding) {
  const auto model = make_model("model", "tiny_transformer", token_batch());
  TestStage stage({model}, token_batch());
  for (const char* name : {"model", "model.embedding", "model.layers.-1", "model.layers.0.attention"}) {
    EXPECT_EQ(stage.info(name).axes, "NTC") << name;
    EXPECT_EQ(stage.info(name).mask, "mask") << name;
  }
  const Tensors values = stage.evaluate({"model", "model.layers.0.attention.probabilities"});
  EXPECT_TRUE(is_close(values[1][2].narrow(1, 0, 2).sum(1), at::ones({5})));
  EXPECT_TRUE(is_close(TestStage({model}, token_batch(9)).evaluate({"model"})[0].narrow(1, 0, 5), values[0]));
}

}  // namespace
}  // namespace retort::testing
