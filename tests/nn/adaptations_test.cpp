#include "tests/support/test_models.h"

namespace retort::testing {
namespace {

// An adaptation that hangs off the model's input.
TestStage stage_with(const std::string& keys, const NamedTensors& batch) {
  return {{make_model("model", "{type: mlp, hidden: []}", batch)},
          batch,
          {{"model", fmt::format("adaptations: {{side: {{input: '@input', {}}}}}", keys)}}};
}

using Formula = std::function<at::Tensor(const at::Tensor& x, const NamedTensors& state)>;

at::Tensor normalized(const at::Tensor& x, const Shape& axes, double eps = 1e-5) {
  return (x - x.mean(axes, true)) / (x.var(axes, /*unbiased=*/false, true) + eps).sqrt();
}

// The keys of each adaptation, and what it computes in training.
std::vector<std::pair<std::string, Formula>> formulas() {
  using X = const at::Tensor&;
  using State = const NamedTensors&;
  return {
      {"relu", [](X x, State) { return x.clamp_min(0); }},
      {"gelu", [](X x, State) { return x * (1 + (x / std::numbers::sqrt2).erf()) / 2; }},
      {"silu", [](X x, State) { return x / (1 + (-x).exp()); }},
      {"relu6", [](X x, State) { return x.clamp(0, 6); }},
      {"hardswish", [](X x, State) { return x * (x + 3).clamp(0, 6) / 6; }},
      {"leaky_relu, negative_slope: 0.3", [](X x, State) { return at::maximum(x, x * 0.3); }},
      {"sigmoid", [](X x, State) { return 1 / (1 + (-x).exp()); }},
      {"tanh", [](X x, State) { return x.sinh() / x.cosh(); }},
      {"identity", [](X x, State) { return x; }},
      {"dropout, p: 0", [](X x, State) { return x; }},
      {"flatten", [](X x, State) { return x.view({3, 144}); }},
      {"max_pool2d, kernel_size: 2", [](X x, State) { return x.view({3, 4, 3, 2, 3, 2}).amax({3, 5}); }},
      {"max_pool2d, kernel_size: 3, stride: 2, padding: 1",
       [](X x, State) { return at::max_pool2d(x, 3, 2, 1); }},
      {"avg_pool2d, kernel_size: [2, 3]", [](X x, State) { return x.view({3, 4, 3, 2, 2, 3}).mean({3, 5}); }},
      {"adaptive_avg_pool2d, output_size: 1", [](X x, State) { return x.mean({2, 3}, true); }},
      {"upsample, scale_factor: 2",
       [](X x, State) { return x.repeat_interleave(2, 2).repeat_interleave(2, 3); }},
      {"upsample, size: [9, 4], mode: bilinear",
       [](X x, State) { return at::upsample_bilinear2d(x, {9, 4}, false); }},
      {"select, indices: [3, 0]", [](X x, State) { return at::stack({x.select(1, 3), x.select(1, 0)}, 1); }},
      {"batch_norm, eps: 0.5", [](X x, State) { return normalized(x, {0, 2, 3}, 0.5); }},
      {"conv2d, out_channels: 6, kernel_size: [3, 1], stride: 2, padding: 2, dilation: 2, groups: 2",
       [](X x, State state) { return at::conv2d(x, state.at("weight"), state.at("bias"), 2, 2, 2, 2); }},
      {"conv_reg, out_channels: 5, kernel_size: 1",
       [](X x, State state) {
         return normalized(at::conv2d(x, state.at("seq.0.weight")), {0, 2, 3}).relu();
       }},
      {"conv_reg, out_channels: 5, kernel_size: 3, relu: false",
       [](X x, State state) { return normalized(at::conv2d(x, state.at("seq.0.weight")), {0, 2, 3}); }},
      {"sequential, layers: [flatten, {type: linear, out_features: 7}, layer_norm]",
       [](X x, State state) {
         return normalized(x.flatten(1).mm(state.at("1.weight").t()) + state.at("1.bias"), {1});
       }},
      {"align, shape: [5, 3, 2]",
       [](X x, State state) {
         return at::conv2d(x.view({3, 4, 3, 2, 2, 3}).mean({3, 5}), state.at("project.weight"),
                           state.at("project.bias"));
       }},
      {"align, shape: [5]",
       [](X x, State state) {
         return at::linear(x.mean({2, 3}), state.at("project.weight"), state.at("project.bias"));
       }},
      {"align, shape: [37, 5], grid: [6, 6]",
       [](X x, State state) {
         const at::Tensor patches =
             at::linear(x.flatten(2).mT(), state.at("project.weight").flatten(1), state.at("project.bias"));
         return at::cat({patches.mean(1, true), patches}, 1);
       }},
      {"factor_coder, rate: 0.5",
       [](X x, State state) {
         at::Tensor y = x;
         for (const char* name : {"layers.0.weight", "layers.3.weight", "layers.6.weight"}) {
           y = normalized(at::conv2d(y, state.at(name), {}, 1, 1), {0, 2, 3});
           y = at::maximum(y, 0.1 * y);
         }
         return y.view({3, 2, 6, 6});
       }},
      {"projection_head",
       [](X x, State state) {
         const at::Tensor hidden =
             at::linear(x.mean({2, 3}), state.at("hidden.weight"), state.at("hidden.bias"));
         return at::linear(hidden.relu(), state.at("out.weight"), state.at("out.bias"));
       }},
      {"sequential, layers: [flatten, batch_norm]", [](X x, State) { return normalized(x.flatten(1), {0}); }},
  };
}

TEST(Adaptations, ComputeTheirFormulasOnBothPaths) {
  const NamedTensors batch = image_batch({3, 4, 6, 6});
  std::string covered = "upright";  // It needs a stage's `inputs`, and is tested with those.
  for (const auto& [keys, formula] : formulas()) {
    for (const bool optimize : {false, true}) {
      TestStage stage = stage_with("type: " + keys, batch);
      const at::Tensor output = stage.train({"model.side"}, {.optimize = optimize})[0];
      EXPECT_TRUE(
          is_close(output, formula(batch.at("inputs"), strip_prefix(stage.state(), "model.side")), 1e-4))
          << keys;
    }
    covered += keys + "\n";
  }
  for (const std::string& name : model_registry().names(Adaptation::kKind)) {
    EXPECT_THAT(covered, HasSubstr(name));
  }
}

TEST(Adaptations, SayWhatDoesNotFit) {
  const auto refusal = [](const std::string& keys, const Shape& shape = {2, 4, 6, 6}) {
    return mistake_from([&] { stage_with(keys, image_batch(shape)); });
  };
  EXPECT_THAT(refusal("type: linear, out_features: 3"),
              AllOf(HasSubstr("test.yaml:1"), HasSubstr("`flatten` first")));
  EXPECT_THAT(refusal("type: conv2d, out_channels: 3, kernel_size: 1", {2, 5}),
              HasSubstr("[N, C, H, W], not [N, 5]"));
  EXPECT_THAT(refusal("type: conv2d, out_channels: 3, kernel_size: 1, groups: 2"),
              HasSubstr("2 groups do not divide"));
  EXPECT_THAT(refusal("type: conv2d, out_channels: 3, kernel_size: 7"),
              HasSubstr("cannot take a value of shape"));
  EXPECT_THAT(refusal("type: conv2d, out_channels: 3, kernel_size: [1, 2, 3]"),
              HasSubstr("one number, or two"));
  EXPECT_THAT(refusal("type: select, indices: [4]"), HasSubstr("cannot keep index 4 of 4"));
  EXPECT_THAT(refusal("type: upsample"), HasSubstr("either 'size' or 'scale_factor'"));
  EXPECT_THAT(refusal("type: sequential, layers: [{type: relu, input: fc}]"), HasSubstr("the one before it"));
}

TEST(Dropout, IsKeyedAndOnlyActsInTraining) {
  const NamedTensors batch{{"inputs", at::ones({8, 4, 16, 16})}};
  TestStage stage = stage_with("type: dropout, p: 0.25", batch);
  const auto dropped = [&](uint64_t seed, bool optimize) {
    return stage.training_program({"model.side"}, {.optimize = optimize}).run(batch, RandomKey(seed))[0];
  };
  const at::Tensor output = dropped(1, false);
  EXPECT_NEAR((output == 0).sum().item<double>() / output.numel(), 0.25, 0.02);
  EXPECT_FLOAT_EQ(output.max().item<float>(), 1 / 0.75F);
  EXPECT_TRUE(output.equal(dropped(1, true)));
  EXPECT_FALSE(output.equal(dropped(2, false)));
  EXPECT_TRUE(stage.evaluate({"model.side"})[0].equal(batch.at("inputs")));
}

TEST(Initialization, FollowsPyTorchAndDependsOnlyOnKeyAndPath) {
  const auto fresh = [](const std::string& type, uint64_t seed) {
    const auto root = component<Architecture>(type)->build({{3, 8, 8}, 100});
    initialize_modules(*root, RandomKey(seed));
    return state_of(*root);
  };
  const NamedTensors state = fresh("resnet8", 1);
  const std::string conv = "layer3.0.conv1.weight";
  EXPECT_NEAR(state.at(conv).std().item<double>(), std::sqrt(2.0 / (64 * 9)), 1e-3);
  EXPECT_NEAR(state.at("fc.weight").abs().max().item<double>(), 1 / std::sqrt(64), 1e-3);
  EXPECT_TRUE(state.at(conv).equal(fresh("resnet14", 1).at(conv)));
  EXPECT_FALSE(state.at(conv).equal(fresh("resnet8", 2).at(conv)));
  EXPECT_FALSE(state.at("layer1.0.conv1.weight").equal(state.at("layer1.0.conv2.weight")));
}

}  // namespace
}  // namespace retort::testing
