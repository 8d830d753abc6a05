#include "tests/losses/loss_case.h"

namespace retort::testing {
namespace {

double largest(const at::Tensor& tensor) { return tensor.abs().max().item<double>(); }

// Each is judged on its own scale, unless it is as good as zero, as that of a bias before a norm layer is.
void expect_gradients(const NamedTensors& actual, const NamedTensors& expected) {
  ASSERT_EQ(actual | std::views::keys | std::ranges::to<Names>(),
            expected | std::views::keys | std::ranges::to<Names>());
  const double overall = std::ranges::max(expected | std::views::values | std::views::transform(largest));
  ASSERT_GT(overall, 0);
  for (const auto& [name, gradient] : expected) {
    const double scale = largest(gradient) > 1e-9 * overall ? largest(gradient) : overall;
    EXPECT_TRUE(is_close(actual.at(name) / scale, gradient / scale, 5e-5)) << name;
  }
}

void expect_buffers(const LossRun& run, const NamedTensors& expected) {
  run.remember();
  const NamedTensors buffers = run.loss->buffers();
  ASSERT_EQ(buffers.size(), expected.size());
  for (const auto& [name, buffer] : expected) {
    EXPECT_TRUE(is_close(buffers.at(name), buffer)) << name;
  }
}

TEST(Oracles, CoverEveryLoss) {
  std::set<std::string> covered;
  for (const Reference& reference : references()) {
    covered.insert(reference.given.type());
  }
  EXPECT_THAT(covered, ::testing::UnorderedElementsAreArray(model_registry().names(Loss::kKind)));
}

TEST(Oracles, AgreeInValueGradientsAndBuffers) {
  for (const Reference& reference : references() | std::views::filter(std::not_fn(&Reference::is_random))) {
    for (const bool optimize : {false, true}) {
      SCOPED_TRACE(reference.given.keys + (optimize ? "" : ", on the plain path"));
      LossRun run(reference.given, {.optimize = optimize});
      const at::Tensor value = run.value();
      EXPECT_NEAR(value.item<double>() / reference.value, 1, 1e-5);
      expect_gradients(run.gradients(value), reference.gradients);
      expect_buffers(run, reference.buffers);
    }
  }
}

TEST(Oracles, AgreeWithTheMeanOverDrawnNegatives) {
  constexpr int64_t kDraws = 500;
  const auto reference = std::ranges::find_if(references(), &Reference::is_random);
  ASSERT_NE(reference, references().end());
  LossRun run(reference->given);
  const at::Tensor values = at::empty({kDraws}, at::kDouble);
  for (int64_t draw = 0; draw < kDraws; ++draw) {
    values[draw] = run.value(RandomKey(draw)).item<double>();
  }
  const double standard_error = values.std().item<double>() / std::sqrt(kDraws);
  EXPECT_GT(standard_error, 0);
  EXPECT_LT(standard_error, reference->value / 200);
  EXPECT_NEAR(values.mean().item<double>(), reference->value, 4 * standard_error);
  EXPECT_EQ(run.value(RandomKey(0)).item<double>(), values[0].item<double>());
  expect_buffers(run, reference->buffers);
}

// The oracle's normaliser is derived for such rows.
TEST(Crd, StartsItsBanksUniformlyAtAboutUnitLength) {
  LossCase given = loss_case("crd, input: vector, target: teacher_vector");
  given.samples = 200;
  const NamedTensors bank = strip_prefix(LossRun(given).loss->buffers(), "0.bank");
  const double bound = std::sqrt(3.0 / 128);
  for (const char* side : {"inputs", "targets"}) {
    EXPECT_TRUE(
        is_close(bank.at(side).flatten().msort() / bound, at::linspace(-1, 1, int64_t{200} * 128), 0.03));
  }
  EXPECT_FALSE(bank.at("inputs").equal(bank.at("targets")));
}

TEST(Crd, RemembersTheLastOfARepeatedSample) {
  const auto first_row = [](const Shape& ids) {
    LossRun run(loss_case("crd, input: vector, target: teacher_vector", {{"ids", at::tensor(ids)}}));
    run.value();
    run.remember();
    return run.loss->buffers().at("0.bank.inputs")[0];
  };
  EXPECT_TRUE(first_row({0, 0, 2, 0, 4, 5}).equal(first_row({3, 1, 2, 0, 4, 5})));
  EXPECT_FALSE(first_row({0, 0, 2, 0, 4, 5}).equal(first_row({0, 1, 2, 3, 4, 5})));
}

// With a generator that changes nothing, the loss of ones against zeros counts what the mask keeps.
TEST(Mgd, MasksWholePixelsOrChannelsAtItsRatio) {
  const at::Tensor ones = at::ones({32, 16, 4, 4});
  const at::Tensor identity = at::constant_pad_nd(at::eye(16).view({16, 16, 1, 1}), {1, 1, 1, 1});
  for (const auto& [mask, shared_axes] :
       std::map<std::string, Shape>{{"pixels", {1}}, {"channels", {2, 3}}}) {
    SCOPED_TRACE(mask);
    LossCase given = loss_case("mgd, input: a, target: b, mask_ratio: 0.75, mask: " + mask,
                               {{"inputs", ones}, {"a", ones}, {"b", ones * 0}});
    for (const char* layer : {"0.generator.0", "0.generator.2"}) {
      insert_with_prefix(given.loaded, layer, {{"weight", identity}, {"bias", at::zeros({16})}});
    }
    LossRun run(given);
    const at::Tensor value = run.value();
    const at::Tensor kept = run.gradients(value).at("a") * 32 / 2;
    EXPECT_TRUE(is_close(kept, (kept.amax(shared_axes, true) > 0.5).expand_as(kept).to(at::kFloat)));
    EXPECT_NEAR(value.item<double>(), kept.sum().item<double>() / 32, 1e-3);
    EXPECT_NEAR(kept.mean().item<double>(), 0.25, 0.06);
    EXPECT_FALSE(kept[0].equal(kept[1]));
    EXPECT_FALSE(run.gradients(run.value(RandomKey(1))).at("a").ne(0).equal(kept.ne(0)));
  }
}

}  // namespace
}  // namespace retort::testing
