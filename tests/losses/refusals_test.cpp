#include "tests/losses/loss_case.h"

namespace retort::testing {
namespace {

std::string refusal(const std::string& keys, const NamedTensors& further_entries = {}) {
  return mistake_from([&] { LossRun(loss_case(keys, further_entries)).value(); });
}

// Among one other class the probability is always 1, so half of the loss would always be zero.
TEST(Refusals, TellThatTwoClassesMakeALossDegenerate) {
  const NamedTensors two{{"a", noise({6, 2})}, {"b", noise({6, 2}, 1)}, {"labels", at::arange(6) % 2}};
  for (const std::string type : {"dkd", "dist"}) {
    EXPECT_THAT(refusal(type + ", input: a, target: b", two),
                AllOf(HasSubstr(type + " needs 3 classes or more"), HasSubstr("`kd` works on two")));
  }
  EXPECT_EQ(refusal("kd, input: a, target: b", two), "no mistake");
}

TEST(Refusals, TellWhichLabelsALossNeeds) {
  for (const std::string keys :
       {"dkd, input: scores, target: teacher_scores", "wsl, input: scores, target: teacher_scores",
        "sskd_logits, input: turned, target: teacher_turned"}) {
    EXPECT_THAT(refusal(keys), HasSubstr("needs labels")) << keys;
    EXPECT_THAT(refusal(keys, {{"labels", noise({6, 5}).softmax(1)}}), HasSubstr("one class for each"))
        << keys;
  }
}

TEST(Refusals, TellThatLabelsAreNoFeatures) {
  for (const std::string& type : model_registry().names(Loss::kKind)) {
    if (!std::set<std::string>{"cross_entropy", "parameter_distance"}.contains(type)) {
      EXPECT_NE(refusal(type + ", input: scores, target: labels", {{"labels", at::arange(6) % 5}}),
                "no mistake")
          << type;
    }
  }
}

TEST(Refusals, TellWhyFeaturesDoNotFit) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"kd, input: scores, target: [teacher_scores, vector], ensemble: [1, 1]", "the target has [N, 4]"},
      {"factor_transfer, input: map, target: wide_map", "the target has [N, 5, 4, 4]"},
      {"fsp, input: [map, small_map], target: [wide_map, teacher_small_map]", "equal width"},
      {"ofd, input: map, target: teacher_map", "from a BatchNorm"},
      {"cwd, input: vector, target: wide_map", "two pixels or more"},
      {"crd, input: turned, target: teacher_turned", "not those of 'turned'"},
      {"sskd_pretext, input: scores", "`rotations`"},
      {"sskd_similarity, input: scores, target: teacher_scores", "`rotations`"}};
  for (const auto& [keys, message] : cases) {
    EXPECT_THAT(refusal(keys), HasSubstr(message)) << keys;
  }
  EXPECT_THAT(refusal("parameter_distance, input: model, target: anchor", {{"anchor.scale", at::ones({3})}}),
              HasSubstr("from 'scale' on"));
}

TEST(Refusals, TellWhichKeysDoNotFit) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"kd, ensemble: [1, 2]", "a weight for each target"},
      {"pseudo_labels, threshold: 0.5, quantile: 0.5", "not both"},
      {"pseudo_labels, temperature: 2", "hard: false"},
      {"pseudo_labels, detach: false", "no gradient"},
      {"crd, detach: true", "the target's side"},
      {"fsp", "two or more layers"},
      {"cckd, kernel: linear", "bilinear"},
      {"factor_transfer, p: 3", "at most 2"},
      {"mgd, mask_ratio: 1", "below 1"},
      {"streamlined, tikhonov: 0", "above 0"}};
  for (const auto& [keys, message] : cases) {
    EXPECT_THAT(refusal(keys + ", input: scores, target: teacher_scores"), HasSubstr(message)) << keys;
  }
}

}  // namespace
}  // namespace retort::testing
