#include "losses/loss.h"
#include "tests/support/test_models.h"

namespace retort::testing {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

ValueInfo info_of(const at::Tensor& tensor, const at::Tensor& mask) {
  const std::array<std::string, 4> axes{"N", "NC", "NTC", "NCHW"};
  return {tensor.sizes().vec(), tensor.scalar_type(), axes.at(tensor.dim() - 1),
          mask.defined() ? "mask" : ""};
}

at::Tensor reduced(Loss& loss, const LossPair& pair, const Tensors& values, const NamedTensors& batch,
                   int64_t steps_done = 0) {
  LossCall call;
  call.move_to(0, steps_done);
  loss.prepare(pair);
  return loss.sum(pair, values[0], values[1], batch, call) /
         loss.denominator(loss.count(pair, batch)).item<double>();
}

// `keys` starts with the loss's type.
std::shared_ptr<Loss> make_loss(const std::string& keys) {
  return component<Loss>(fmt::format("{{input: a, target: b, type: {}}}", keys));
}

at::Tensor value_of(const std::string& keys, const at::Tensor& input, const at::Tensor& target,
                    const at::Tensor& mask = {}, int64_t steps_done = 0) {
  const LossPair pair{info_of(input, mask), info_of(target, mask), keys.starts_with("cross_entropy")};
  return reduced(*make_loss(keys), pair, {input, target},
                 {{"inputs", input}, {"labels", target}, {"mask", mask}}, steps_done);
}

at::Tensor gradient_of(const at::Tensor& loss, const at::Tensor& input) {
  return torch::autograd::grad({loss}, {input})[0];
}

at::Tensor probabilities(const at::Tensor& scores, int64_t axis = -1) {
  return scores.exp() / scores.exp().sum(axis, true);
}

at::Tensor kd_formula(const at::Tensor& input, const at::Tensor& target, double temperature,
                      int64_t axis = -1) {
  const at::Tensor wanted = probabilities(target / temperature, axis);
  return (wanted * (wanted / probabilities(input / temperature, axis)).log()).sum(axis).mean() * temperature *
         temperature;
}

at::Tensor attention(const at::Tensor& features) {
  const at::Tensor map = features.square().sum(1).flatten(1);
  return map / map.square().sum(1, true).sqrt();
}

using T = const at::Tensor&;

// Compares value and gradient with `formula` in float64.
void expect_formula(const std::string& keys, const Shape& shape, const at::Tensor& target,
                    const std::function<at::Tensor(T, T)>& formula) {
  SCOPED_TRACE(keys);
  const at::Tensor input = (noise(shape) * 2).requires_grad_();
  const at::Tensor exact = input.detach().to(at::kDouble).requires_grad_();
  const at::Tensor value = value_of(keys, input, target);
  const at::Tensor expected = formula(exact, target.is_floating_point() ? target.to(at::kDouble) : target);
  EXPECT_TRUE(is_close(value, expected, 1e-6));
  EXPECT_TRUE(is_close(gradient_of(value, input), gradient_of(expected, exact), 1e-6));
}

TEST(Losses, MatchTheirFormulas) {
  const Shape rows{5, 7};
  const Shape tokens{2, 3, 7};
  const Shape maps{2, 3, 4, 5};
  expect_formula("kd, temperature: 4", rows, noise(rows, 1), [](T x, T y) { return kd_formula(x, y, 4); });
  expect_formula("kd", tokens, noise(tokens, 1), [](T x, T y) { return kd_formula(x, y, 1); });
  expect_formula("kd, temperature: 2", maps, noise(maps, 1), [](T x, T y) { return kd_formula(x, y, 2, 1); });
  expect_formula("mse", maps, noise(maps, 1), [](T x, T y) { return (x - y).square().mean(); });
  expect_formula("mse, reduction: sum", tokens, noise(tokens, 1),
                 [](T x, T y) { return (x - y).square().sum(); });
  expect_formula("l1", tokens, noise(tokens, 1), [](T x, T y) { return (x - y).abs().mean(); });
  expect_formula("attention_transfer", maps, noise({2, 6, 4, 5}, 1),
                 [](T x, T y) { return (attention(x) - attention(y)).square().mean(); });
  expect_formula("attention_transfer, mode: paper", maps, noise(maps, 1),
                 [](T x, T y) { return (attention(x) - attention(y)).square().sum(1).sqrt().mean(); });
}

TEST(CrossEntropy, MatchesItsFormula) {
  const auto against = [](T x, T wanted) { return -(wanted * probabilities(x).log()).sum(-1); };
  const at::Tensor labels = at::tensor(Shape{2, 0, 1, 1});
  const at::Tensor weights = at::tensor({1.0, 2.0, 5.0});
  expect_formula("cross_entropy", {4, 3}, labels,
                 [&](T x, T y) { return against(x, at::one_hot(y)).mean(); });
  expect_formula("cross_entropy, label_smoothing: 0.3", {2, 2, 3}, labels.view({2, 2}),
                 [&](T x, T y) { return against(x, at::one_hot(y) * 0.7 + 0.1).mean(); });
  expect_formula("cross_entropy, class_weights: [1, 2, 5]", {4, 3}, labels,
                 [&](T x, T y) { return against(x, at::one_hot(y) * weights).sum() / 10; });
  expect_formula("cross_entropy", {4, 3}, probabilities(noise({4, 3}, 1)),
                 [&](T x, T y) { return against(x, y).mean(); });
  expect_formula("cross_entropy", {3, 3}, at::tensor(Shape{2, kIgnoredLabel, 0}),
                 [](T x, T) { return -(probabilities(x)[0][2].log() + probabilities(x)[2][0].log()) / 2; });
}

TEST(Kd, KeepsItsScaleAndIsZeroForTwins) {
  const at::Tensor input = noise({2, 3, 7});
  const at::Tensor target = noise({2, 3, 7}, 1);
  EXPECT_TRUE(is_close(value_of("kd", input.repeat({3, 2, 1}), target.repeat({3, 2, 1})),
                       value_of("kd", input, target)));
  EXPECT_EQ(value_of("kd, temperature: 4", input, input).item<float>(), 0);
  EXPECT_TRUE(is_close(value_of("kd, temperature: {type: linear, from: 1, to: 5, steps: 4}", input, target,
                                {}, /*steps_done=*/2),
                       kd_formula(input, target, 3)));
}

TEST(Kd, SkipsClassesThatBothModelsRuleOut) {
  const auto padded = [](T scores) { return at::constant_pad_nd(scores, {0, 2}, -kInfinity); };
  const at::Tensor input = padded(noise({4, 5})).requires_grad_();
  const at::Tensor value = value_of("kd", input, padded(noise({4, 5}, 1)));
  EXPECT_TRUE(is_close(value, kd_formula(noise({4, 5}), noise({4, 5}, 1), 1)));
  EXPECT_TRUE(gradient_of(value, input).isfinite().all().item<bool>());
}

TEST(Losses, GiveTheTargetAGradientOnlyOnRequest) {
  const at::Tensor target = noise({4, 5}, 1).requires_grad_();
  EXPECT_FALSE(value_of("mse", noise({4, 5}), target).requires_grad());
  EXPECT_TRUE(is_close(gradient_of(value_of("mse, detach: false", noise({4, 5}), target), target),
                       (target - noise({4, 5})) / 10));
}

TEST(Losses, IgnorePaddingWhateverItHolds) {
  const at::Tensor mask = token_batch().at("mask");
  const at::Tensor padding = mask.logical_not().unsqueeze(2);
  const at::Tensor scores = noise({3, 5, 10}, 1).masked_fill(padding, -kInfinity);
  const std::vector<std::pair<std::string, at::Tensor>> cases{
      {"kd, temperature: 2", scores},
      {"mse", scores},
      {"l1", scores},
      {"cross_entropy, label_smoothing: 0.1", token_batch().at("labels").masked_fill(mask.logical_not(), 99)},
      {"cross_entropy, label_smoothing: 0.1", scores.softmax(2)}};
  for (const auto& [keys, target] : cases) {
    SCOPED_TRACE(keys);
    const at::Tensor input = noise({3, 5, 10}).masked_fill(padding, -kInfinity).requires_grad_();
    const at::Tensor value = value_of(keys, input, target, mask);
    const at::Tensor expected = value_of(keys, input.index({mask}), target.index({mask}));
    EXPECT_TRUE(is_close(value, expected));
    EXPECT_TRUE(is_close(gradient_of(value, input), gradient_of(expected, input)));

    const at::Tensor of_nothing = value_of(keys, input, target, at::zeros_like(mask));
    EXPECT_EQ(of_nothing.item<float>(), 0);
    EXPECT_TRUE(gradient_of(of_nothing, input).equal(at::zeros_like(input)));
  }
}

TEST(Losses, WorkInFp32OnLargeReducedFeatures) {
  for (const std::string type : {"cross_entropy", "kd", "mse", "l1", "attention_transfer"}) {
    for (const c10::ScalarType dtype : {at::kHalf, at::kBFloat16}) {
      SCOPED_TRACE(type);
      const at::Tensor input = (noise({2, 8, 4, 4}) * 1e4).to(dtype).requires_grad_();
      const at::Tensor scores = noise({2, 8, 4, 4}, 1) * 1e4;
      const at::Tensor target = (type == "cross_entropy" ? scores.softmax(1) : scores).to(dtype);
      const at::Tensor value = value_of(type, input, target);
      EXPECT_TRUE(value.isfinite().item<bool>());
      EXPECT_TRUE(value.equal(value_of(type, input.to(at::kFloat), target.to(at::kFloat))));
      EXPECT_TRUE(gradient_of(value, input).isfinite().all().item<bool>());
    }
  }
}

TEST(Losses, RefuseWhatTheyCannotCompare) {
  const auto refusal = [](const std::string& keys, T input, T target) {
    return mistake_from([&] { value_of(keys, input, target); });
  };
  EXPECT_THAT(refusal("kd, temperature: 0", noise({2, 3}), noise({2, 3})), HasSubstr("above 0"));
  EXPECT_THAT(refusal("kd", noise({2, 1}), noise({2, 1})), HasSubstr("two classes or more"));
  EXPECT_THAT(refusal("mse", noise({2, 1}), noise({2})), HasSubstr("shape [N, 1], but the target has [N]"));
  EXPECT_THAT(refusal("l1", noise({2}), at::arange(2)), HasSubstr("whole numbers"));
  EXPECT_THAT(refusal("cross_entropy", noise({2, 4, 3}), at::arange(2)),
              HasSubstr("do not fit class labels"));
  EXPECT_THAT(refusal("cross_entropy, class_weights: [1, 2]", noise({2, 3}), at::arange(2)),
              HasSubstr("2 class weights for 3"));
  EXPECT_THAT(mistake_from([] {
                make_loss("cross_entropy")
                    ->prepare({info_of(noise({2, 8}), {}), info_of(at::arange(2), {}), true, 10});
              }),
              HasSubstr("scores 8 classes, but the data has 10"));
}

TEST(Kd, NeedsAMappingBetweenTenClassesAndEight) {
  const NamedTensors batch = image_batch();
  TestStage stage(
      {make_model("student", "{type: mlp, num_classes: 8}", batch), make_model("teacher", "mlp", batch)},
      batch,
      {{"teacher", "adaptations: {kept: {type: select, input: fc, indices: [9, 8, 7, 6, 5, 4, 3, 2]}}"}});
  const auto loss = make_loss("kd, temperature: 2");
  EXPECT_THAT(mistake_from([&] { loss->prepare({stage.info("student"), stage.info("teacher")}); }),
              AllOf(HasSubstr("[N, 8]"), HasSubstr("[N, 10]"), HasSubstr("select")));
  const Tensors values = stage.evaluate({"student", "teacher.kept", "teacher"});
  EXPECT_TRUE(is_close(
      reduced(*loss, {stage.info("student"), stage.info("teacher.kept")}, values, batch),
      kd_formula(values[0].to(at::kDouble), values[2].flip(1).narrow(1, 0, 8).to(at::kDouble), 2), 1e-6));
}

TEST(Losses, OnATransformerDoNotDependOnExtraPadding) {
  const Models models{make_model("student", "{type: tiny_transformer, width: 8}", token_batch()),
                      make_model("teacher", "tiny_transformer", token_batch())};
  const auto gradients = [&](int64_t length) {
    const NamedTensors batch = token_batch(length);
    TestStage stage(models, batch,
                    {{"student", "adaptations: {wide: {type: linear, out_features: 16, input: layers.0}}"}});
    stage.freeze("teacher");
    const Names names{"student", "teacher", "student", "labels", "student.wide", "teacher.layers.-1"};
    const Tensors values = stage.train(names, {});
    at::Tensor total = at::zeros({});
    for (size_t term = 0; const char* type : {"kd", "cross_entropy", "mse"}) {
      const LossPair pair{stage.info(names[term]), stage.info(names[term + 1]), names[term + 1] == "labels"};
      total = total + reduced(*make_loss(type), pair, {values[term], values[term + 1]}, batch);
      term += 2;
    }
    return stage.gradients(total);
  };
  const NamedTensors expected = gradients(5);
  EXPECT_GT(expected.at("student.wide.weight").norm().item<float>(), 0);
  for (const auto& [name, gradient] : gradients(9)) {
    EXPECT_TRUE(is_close(gradient, expected.at(name))) << name;
  }
}

}  // namespace
}  // namespace retort::testing
