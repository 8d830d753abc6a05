#include "tests/losses/loss_case.h"

namespace retort::testing {
namespace {

using T = const at::Tensor&;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

void for_each_case(const std::function<void(const LossCase&)>& check) {
  for (const Reference& reference : references()) {
    SCOPED_TRACE(reference.given.keys);
    EXPECT_NO_THROW(check(reference.given));
  }
}

void expect_finite(const LossCase& given, c10::ScalarType dtype = at::kFloat) {
  SCOPED_TRACE(c10::toString(dtype));
  LossRun run(given.with_features([&](T x) { return x.to(dtype); }), {.dtype = dtype});
  const at::Tensor value = run.value();
  EXPECT_TRUE(value.isfinite().item<bool>());
  // In fp16, a loss scale keeps a large loss's gradients in range.
  const at::Tensor scaled = dtype == at::kHalf ? value / value.detach().abs().clamp_min(1) : value;
  for (const auto& [name, gradient] : run.gradients(scaled)) {
    EXPECT_TRUE(gradient.isfinite().all().item<bool>()) << name;
  }
}

TEST(EveryLoss, KeepsItsValueInReducedPrecision) {
  for_each_case([](const LossCase& given) {
    for (const c10::ScalarType dtype : {at::kBFloat16, at::kHalf}) {
      expect_finite(given, dtype);
      const LossCase reduced = given.with_features([&](T x) { return x.to(dtype); });
      const auto exact =
          LossRun(reduced.with_features([](T x) { return x.to(at::kFloat); })).value().item<double>();
      LossRun run(reduced, {.dtype = dtype});
      EXPECT_NEAR(run.value().item<double>() / exact, 1, dtype == at::kHalf ? 0.005 : 0.03);
    }
  });
}

TEST(EveryLoss, IsFiniteOnHugeFeatures) {
  for_each_case([](const LossCase& given) {
    for (const c10::ScalarType dtype : {at::kFloat, at::kBFloat16, at::kHalf}) {
      expect_finite(given.with_features([](T x) { return x.sign() * 1e4; }), dtype);
    }
  });
}

TEST(EveryLoss, IsFiniteOnZeros) {
  for_each_case([](const LossCase& given) {
    expect_finite(given.with_features([](T x) { return x * 0; }));
    for (const int64_t side : {0, 1}) {
      expect_finite(
          given.with_features([side, seen = 0](T x) mutable { return x * (seen++ % 2 == side ? 0 : 1); }));
    }
  });
}

TEST(EveryLoss, IsFiniteWhereAllSamplesAreAlike) {
  for_each_case([](const LossCase& given) {
    expect_finite(given.with_features([](T x) { return x.narrow(0, 0, 1).expand_as(x).contiguous(); }));
  });
}

TEST(EveryLoss, IsFiniteWhereInputAndTargetAreTheSame) {
  for_each_case([](LossCase given) {
    const std::shared_ptr<Loss> loss = LossRun(given).loss;
    for (const auto& [input, target] : std::views::zip(loss->inputs, loss->targets)) {
      if (loss->reads_parameters()) {
        for (const auto& [name, tensor] : strip_prefix(given.batch, target.value)) {
          given.batch.at(input.value + "." + name) = tensor;
        }
      } else if (target.value != "labels") {
        given.batch.at(input.value) = given.batch.at(target.value);
      }
    }
    given.loaded.clear();
    expect_finite(given);
  });
}

TEST(EveryLoss, IsFiniteOnOneSample) {
  for_each_case([](LossCase given) {
    const int64_t samples = given.batch.at("inputs").size(0);
    for (auto& [name, tensor] : given.batch) {
      tensor = name.contains('.') ? tensor : tensor.narrow(0, 0, tensor.size(0) / samples);
    }
    if (given.type() == "review" && given.keys.contains("vector")) {  // Its BatchNorm has one value to go by.
      EXPECT_THAT(mistake_from([&] { LossRun(given).value(); }), HasSubstr("drop_last"));
    } else {
      expect_finite(given);
    }
  });
}

// The trainer leaves such a step out, if it gets to see it.
TEST(EveryLoss, PassesOnANan) {
  for_each_case([](const LossCase& given) {
    LossRun run(given.with_features([](T x) { return x.index_fill(0, at::arange(2), kNan); }));
    at::Tensor total = run.value();
    for (const auto& [name, gradient] : run.gradients(total)) {
      total = total + gradient.sum();
    }
    EXPECT_FALSE(total.isfinite().item<bool>());
  });
}

// Three sequences, padded to `length` with `filler`.
LossCase on_padded_tokens(const std::string& type, int64_t length, float filler) {
  NamedTensors batch = token_batch(length);
  const at::Tensor padding = batch.at("mask").logical_not();
  batch["ids"] = at::arange(3);
  batch["labels"] = batch.at("labels").masked_fill(padding, length);
  for (uint64_t seed = 0; const char* name : {"a", "b"}) {
    batch[name] = at::constant_pad_nd(noise({3, 5, 10}, seed++), {0, 0, 0, length - 5})
                      .masked_fill(padding.unsqueeze(2), filler);
  }
  const std::map<std::string, std::string> unusual{
      {"cross_entropy", "input: a"}, {"sskd_pretext", "input: a"}, {"fsp", "input: [a, a], target: [b, b]"}};
  return loss_case(type + ", " + (unusual.contains(type) ? unusual.at(type) : "input: a, target: b"), batch);
}

TEST(EveryLoss, IgnoresPaddingOrRefusesIt) {
  const std::set<std::string> takers{"cckd",
                                     "crd",
                                     "cross_entropy",
                                     "dkd",
                                     "jensen_shannon",
                                     "kd",
                                     "l1",
                                     "mse",
                                     "pad",
                                     "pefd",
                                     "pkt",
                                     "pseudo_labels",
                                     "reverse_kl",
                                     "rkd",
                                     "sp",
                                     "srd",
                                     "streamlined",
                                     "symmetric_kl",
                                     "wsl"};
  for (const std::string& type : model_registry().names(Loss::kKind)) {
    SCOPED_TRACE(type);
    if (takers.contains(type)) {
      LossRun tight(on_padded_tokens(type, 5, 0));
      LossRun loose(on_padded_tokens(type, 9, kNan));
      const at::Tensor expected = tight.value();
      const at::Tensor value = loose.value();
      EXPECT_TRUE(is_close(value, expected));
      const at::Tensor gradient = loose.gradients(value).at("a");
      EXPECT_TRUE(is_close(gradient.narrow(1, 0, 5), tight.gradients(expected).at("a")));
      EXPECT_FALSE(gradient.index({token_batch(9).at("mask").logical_not()}).any().item<bool>());
    } else if (type != "parameter_distance") {
      EXPECT_THAT(mistake_from([&] { LossRun(on_padded_tokens(type, 5, 0)).value(); }),
                  ::testing::ContainsRegex(
                      "padded sequences|nor an image's patch tokens|`rotations`|from a BatchNorm"));
    }
  }
  EXPECT_THAT(mistake_from([] { LossRun(on_padded_tokens("pseudo_labels, quantile: 0.1", 5, 0)).value(); }),
              HasSubstr("padded sequences"));
}

}  // namespace
}  // namespace retort::testing
