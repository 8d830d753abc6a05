#include <numbers>

#include "nn/attention.h"
#include "passes/folding.h"
#include "passes/unread_tokens.h"
#include "tests/runtime/comparing.h"

namespace retort::testing {
namespace {

constexpr auto kSmallHubVit =
    "{type: hub_vit, hidden_size: 8, num_hidden_layers: 2, num_attention_heads: 2, intermediate_size: 12, "
    "patch_size: 4}";

TEST(Vit, CountsItsFlops) {
  const NamedTensors batch = image_batch({2, 3, 8, 12});
  const int64_t block = 7 * (4 * 8 * 8 + 2 * 8 * 12) + 2 * 7 * 7 * 8;
  EXPECT_EQ(TestStage({make_model("m", kSmallHubVit, batch)}, batch).graph({"m"}).flops(),
            2 * (6 * 8 * 3 * 4 * 4 + 2 * block + 8 * 10));
}

TEST(Vit, TakesAnAdaptationOnAValueThatALargeDryRunHasForgotten) {
  const NamedTensors batch = image_batch({2, 3, 160, 160});
  TestStage stage({make_model("m", kSmallHubVit, batch)}, batch,
                  {{"m", "adaptations: {wide: {type: linear, input: vit.embeddings, out_features: 5}}"}});
  EXPECT_EQ(stage.info("m.wide").shape, (Shape{2, 1601, 5}));
}

TEST(Vit, FinishesItsLastBlockOnlyForTheTokensThatAreRead) {
  const NamedTensors batch = image_batch({3, 3, 32, 32});
  const auto model = make_model("m", "{type: deit_tiny_distilled_patch16_224, drop_path_rate: 0.5}", batch);
  TestStage stage({model}, batch);
  const int64_t for_a_token = 2 * 9 * 192 * 192;
  for (const auto& [outputs, skipped] : std::map<Names, int64_t>{
           {{"m"}, 4 * for_a_token}, {{"m.head"}, 5 * for_a_token}, {{"m", "m.blocks.-1"}, 0}}) {
    const Graph graph = stage.graph(outputs);
    EXPECT_EQ(graph.flops() - skip_unread_tokens(skip_idle_dropouts(graph)).flops(), skipped);
    EXPECT_LT(relative_error(stage.evaluate(outputs, {})[0], stage.evaluate(outputs)[0]), 1e-5);
  }
  const auto gradient = [&](const Execution& execution) {
    return stage.gradients(stage.train({"m"}, execution)[0].square().sum()).at("m.pos_embed");
  };
  EXPECT_LT(relative_error(gradient({}), gradient({.optimize = false})), 1e-4);
}

TEST(Vit, RefusesOtherImageSizes) {
  const auto model = make_model("m", kSmallHubVit, image_batch({2, 3, 8, 12}));
  EXPECT_THAT(mistake_from([&] { TestStage({model}, image_batch({2, 3, 12, 8})); }),
              HasSubstr("has positions for images of 8x12, not 12x8"));
  EXPECT_THAT(mistake_from([&] { TestStage({model}, image_batch(), {{"m", "sequential: [vit]"}}); }),
              HasSubstr("it has positions for 7 tokens"));
  EXPECT_THAT(mistake_from([] { make_model("m", "vit_b_16", image_batch({2, 3, 28, 28})); }),
              HasSubstr("images of 28x28 do not divide into patches of 16 pixels"));
  EXPECT_THAT(
      mistake_from([] { make_model("m", "{type: hub_vit, hidden_size: 20}", image_batch({2, 3, 16, 16})); }),
      HasSubstr("20 features do not divide among 12 heads"));
}

TEST(Vit, FreezesItsTokensWithTheModulesThatUseThem) {
  const NamedTensors batch = image_batch();
  TestStage stage({make_model("m", kSmallHubVit, batch)}, batch);
  stage.freeze("m.vit.embeddings.add_tokens");
  const NamedTensors gradients = stage.gradients(stage.train({"m"})[0].sum());
  EXPECT_FALSE(gradients.contains("m.vit.embeddings.cls_token"));
  EXPECT_TRUE(gradients.contains("m.vit.embeddings.position_embeddings"));
}

TEST(DistilledDeit, AveragesTwoHeadsThatCanBeHookedOrRunAlone) {
  const NamedTensors batch = image_batch({2, 3, 16, 16});
  const auto model = make_model("m", "deit_tiny_distilled_patch16_224", batch);
  const Tensors scores = TestStage({model}, batch).evaluate({"m", "m.head", "m.head_dist"});
  EXPECT_TRUE(is_close(scores[0], (scores[1] + scores[2]) / 2));
  EXPECT_FALSE(is_close(scores[1], scores[2]));
  TestStage alone(
      {model}, batch,
      {{"m", "sequential: [patch_embed, add_tokens, add_positions, blocks, norm, pool_dist, head_dist]"}});
  EXPECT_TRUE(is_close(alone.evaluate({"m"})[0], scores[2]));
}

TEST(Attention, IsFusedUnlessItIsHookedOrDroppedOut) {
  const NamedTensors batch = image_batch();
  const auto fused = [&](std::string keys, const Names& outputs) {
    keys.insert(keys.size() - 1, ", attention_probs_dropout_prob: 0.5");
    TestStage stage({make_model("m", keys, batch)}, batch);
    return std::pair(count_layers(Program(stage.graph(outputs), {}).graph())["FusedAttention"],
                     count_layers(stage.training_program(outputs, {}).graph())["FusedAttention"]);
  };
  EXPECT_EQ(fused(kSmallHubVit, {"m"}), std::pair(2, 0));
  for (const std::string part : {"scores", "probabilities", "dropout"}) {
    EXPECT_EQ(fused(kSmallHubVit, {"m", "m.vit.encoder.layer.0.attention.attention." + part}).first, 1);
  }
}

TEST(Attention, ReadsAnotherSequenceAndNotItsPadding) {
  // The last sequence has nothing but padding.
  const at::Tensor mask = at::arange(5) < at::tensor(Shape{5, 2, 0}).unsqueeze(1);
  const NamedTensors batch{{"inputs", noise({3, 5, 6})}, {"mask", mask}, {"other", noise({3, 4, 6}, 1)}};
  const auto attention = std::make_shared<Attention>(AttentionOptions{.width = 6, .heads = 2});
  initialize_modules(*attention, {});
  Recorder recorder(batch);
  const Value output = (*attention)({recorder.input("other"), recorder.input("inputs")});
  Graph graph = recorder.graph();
  graph.outputs = {output.id};

  const NamedTensors state = state_of(*attention);
  const auto heads = [&](const std::string& name, const at::Tensor& tokens) {
    return at::linear(tokens, state.at(name + ".weight"), state.at(name + ".bias")).view({-1, 2, 3});
  };
  const at::Tensor real = batch.at("inputs")[1].narrow(0, 0, 2);
  const at::Tensor scores =
      at::einsum("qhc,khc->hqk", {heads("query", batch.at("other")[1]), heads("key", real)});
  const at::Tensor wanted =
      at::einsum("hqk,khc->qhc", {(scores / std::numbers::sqrt3).softmax(2), heads("value", real)});
  const at::Tensor plain = Program(graph, {.optimize = false}).run(batch)[0];
  EXPECT_TRUE(is_close(plain[1], wanted.flatten(1)));
  EXPECT_TRUE(plain.isfinite().all().item<bool>());
  EXPECT_TRUE(is_close(Program(graph, {}).run(batch)[0], plain));
}

TEST(StochasticDepth, DropsWholeSamplesAndKeepsTheMean) {
  const at::Tensor output =
      StochasticDepth(0.25)
          .compute({at::ones({4000, 2, 3})}, {true, [] { return RandomKey().generator(); }})
          .flatten(1);
  EXPECT_TRUE(output.amin(1).equal(output.amax(1)));
  EXPECT_NEAR((output == 0).to(at::kFloat).mean().item<double>(), 0.25, 0.03);
  EXPECT_NEAR(output.mean().item<double>(), 1, 0.04);
}

}  // namespace
}  // namespace retort::testing
