#include "tests/train/methods.h"
#include "tests/train/reruns.h"

namespace retort::testing {
namespace {

class Methods : public InProcess {
 protected:
  static std::map<std::string, std::string> with_heads() {
    std::map<std::string, std::string> methods = kIntricateMethods;
    const auto add = [&](const char* type, const char* hook) {
      methods[type] = fmt::format(
          "stages: [{{name: distil, max_grad_norm: 2, losses: {{soft: "
          "{{type: {0}, input: student.{1}, target: teacher.{1}, weight: 0.05}}}}}}]",
          type, hook);
    };
    for (const char* type : {"cwd", "dist_features", "ickd", "review", "vid"}) {
      add(type, "features.0");
    }
    for (const char* type : {"activation_boundaries", "ofd"}) {
      add(type, "features.0.bn");
    }
    for (const char* type : {"pad", "pefd", "srd"}) {
      add(type, "fc@input");
    }
    return methods;
  }
};

TEST_F(Methods, WithHeadsOrSecondRunsGiveThePlainPathsResult) {
  for (const auto& [name, yaml] : with_heads()) {
    SCOPED_TRACE(name);
    configure(yaml);
    succeeds("--overwrite --output plain --set optimize=false");
    succeeds("--overwrite");
    Ranks::expect_close_runs("plain", "run", 1e-4);
  }
}

TEST_F(Methods, WithHeadsOrSecondRunsOnlyRoundInReducedPrecision) {
  for (const auto& [name, yaml] : with_heads()) {
    configure(yaml);
    succeeds("--overwrite --output exact");
    const double first_loss = records("train", "exact").front()["loss"];
    for (const std::string amp : {"bf16", "fp16"}) {
      SCOPED_TRACE(fmt::format("{} in {}", name, amp));
      succeeds("--overwrite --set amp=" + amp);
      EXPECT_NEAR(records("train").front()["loss"], first_loss, 0.03 * std::abs(first_loss));
      for (const Json& step : records("train")) {
        EXPECT_TRUE(step["loss"].is_number()) << step;
      }
      EXPECT_THAT(differing(saved(0), weights()), Contains("features.0.conv.weight"));
    }
  }
}

// A ViT with a class token and 4x4 patches, and a ResNet whose last map has 2x2 pixels.
class MixedFamilies : public InProcess {
 protected:
  struct Side {
    std::string model;
    std::string layer;
  };

  // `models` and `loss` go into the stage, with {0} for the student's layer and {1} for the teacher's.
  void expect_loss_falls_both_ways(const std::string& models, const std::string& loss) const {
    const Side vit{
        "type: hub_vit, patch_size: 2, hidden_size: 12, num_hidden_layers: 1, num_attention_heads: 2, "
        "intermediate_size: 16",
        "vit.layernorm"};
    const Side resnet{"type: resnet8", "layer3"};
    for (const auto& [student, teacher] : {std::pair{vit, resnet}, {resnet, vit}}) {
      const std::string keys = fmt::format(
          fmt::runtime(fmt::format("models: {{{{{}}}}}, losses: {{{{labels: null, soft: {{{{{}}}}}}}}}",
                                   models, loss)),
          student.layer, teacher.layer);
      SCOPED_TRACE(keys);
      configure(
          fmt::format("models: {{student: {{{}}}, teacher: {{{}, weights: random}}}}\n"
                      "stages: [{{name: distil, epochs: 3, train: {{batch_size: 50}}, validate: false, "
                      "optimizer: {{type: adam, lr: 1e-3}}, {}}}]",
                      student.model, teacher.model, keys));
      const Ending ending = train("--overwrite");
      ASSERT_EQ(ending.status, 0) << ending.err;
      EXPECT_LT(records("train").back()["loss"], records("train").front()["loss"]);
      EXPECT_THAT(differing(saved(0), weights()), Not(IsEmpty()));
    }
  }
};

TEST_F(MixedFamilies, AreAlignedForAPlainDistance) {
  expect_loss_falls_both_ways(
      "student: {{adaptations: {{fit: {{type: align, input: {0}, like: teacher.{1}}}}}}}",
      "type: mse, input: student.fit, target: teacher.{1}");
  const ConfigNode config = load_config("run/config.yaml");
  const ConfigNode& student = *config.find("stages")->children[0].find("models")->find("student");
  EXPECT_THAT(read_as<std::vector<int64_t>>(*student.find("adaptations")->find("fit")->find("shape")),
              ElementsAre(17, 12));
}

TEST_F(MixedFamilies, NeedNoAdaptationForLossesOnMapsOrVectors) {
  for (const std::string type : {"activation_boundaries", "attention_transfer", "crd", "cwd", "dist_features",
                                 "ickd", "mgd", "nst", "pefd", "review", "rkd", "sp", "srd", "vid"}) {
    expect_loss_falls_both_ways("", "type: " + type + ", input: student.{0}, target: teacher.{1}");
  }
}

}  // namespace
}  // namespace retort::testing
