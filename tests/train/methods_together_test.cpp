#include "tests/support/image_files.h"
#include "tests/train/in_process.h"

namespace retort::testing {
namespace {

class MethodsTogether : public InProcess {
 protected:
  void configure_stage(const std::string& keys, const std::string& top = "") const {
    configure(fmt::format("{}\nstages: [{{name: distil, {}}}]", top, keys));
  }
};

TEST_F(MethodsTogether, ACopyOrAnAverageSeesTheImagesAsItsOriginalDoes) {
  for (const char* start : {"copy_from: student", "average_of: student"}) {
    configure_stage(fmt::format("models: {{teacher: {{{}}}}}, optimizer: {{lr: 0}}", start) +
                        ", losses: {soft: {type: mse, input: student, target: teacher}}",
                    R"(models:
  teacher: {type: mlp, hidden: [5]}
  student: {type: mlp, hidden: [5], weights: random, preprocessing: {size: 6, mean: 0.5, std: 0.1}})");
    succeeds("--overwrite");
    for (const Json& step : records("train")) {
      EXPECT_NEAR(step["losses"]["soft"], 0, 1e-9) << start;
    }
  }
}

TEST_F(MethodsTogether, ARedesignedStudentHasNoAverage) {
  configure_stage("models: {teacher: {average_of: student}, student: {sequential: [features.0]}}",
                  "models: {teacher: {channels: [4, 8]}}");
  EXPECT_THAT(refused(), HasSubstr("an average would be of the plain model"));
}

TEST_F(MethodsTogether, TheTokenGridFollowsTheModelsSizeAndNotTheDatasets) {
  write_samples("wide.safetensors", {{"inputs", at::zeros({4, 1, 8, 16})}, {"labels", at::arange(4)}});
  configure_stage(R"(train: wide, validate: false,
  models: {student: {adaptations: {tokens: {type: align, input: features.0, like: teacher.vit.layernorm}}}},
  losses: {soft: {type: mse, input: student.tokens, target: teacher.vit.layernorm}})",
                  R"(datasets: {wide: {type: tensors, path: wide.safetensors}}
models:
  teacher: {type: hub_vit, patch_size: 2, hidden_size: 4, num_hidden_layers: 1, num_attention_heads: 1,
            intermediate_size: 4, weights: random, preprocessing: {size: [12, 8]}})");
  succeeds();
  EXPECT_THAT(read_file("run/config.yaml"), AllOf(HasSubstr("shape: [25, 4]"), HasSubstr("grid: [6, 4]")));
}

TEST_F(MethodsTogether, LossesThatWouldBeConstantAreRefused) {
  for (const char* type : {"attention_transfer", "nst", "cwd"}) {
    configure_stage(
        fmt::format("losses: {{flat: {{type: {}, input: student.features.0, target: teacher}}}}", type));
    EXPECT_THAT(refused(), HasSubstr("two pixels or more")) << type;
  }
  configure_stage("losses: {soft: {weight: {type: linear, from: 0, to: 1, rounds: 3}}}");
  EXPECT_THAT(refused(), HasSubstr("has no `repeat`"));
}

TEST_F(MethodsTogether, DotsMomentaCannotCycle) {
  configure_stage("optimizer: {type: dot, distillation: soft}, scheduler: {type: one_cycle, max_lr: 0.01}");
  EXPECT_THAT(refused(), HasSubstr("cycle_momentum: false"));
  succeeds("--set stages.distil.scheduler.cycle_momentum=false");
}

TEST_F(MethodsTogether, AForkNamesTheLossWhoseTensorsItCannotChange) {
  configure_stage("losses: {info: {type: vid, input: student.features.0, target: teacher.features.0}}");
  succeeds();
  const std::string fork =
      "--resume-from run/checkpoints/step-00000007 --output fork --set stages.distil.losses.info";
  EXPECT_THAT(refused(fork + "=null"), HasSubstr("the loss 'info' has tensors of its own"));
  succeeds(fork + ".weight=2");
}

TEST_F(MethodsTogether, UnlabelledPhotosMayBeInAnyFoldersButNeedTheSameForm) {
  if (!has_image_libraries()) {
    GTEST_SKIP();
  }
  write_image_folder("pets", {"cat", "dog"}, 4);
  write_image_folder("pool", {"2019", "2020", "2021"}, 4);
  configure_stage(R"(train: {dataset: pets, unlabelled: pool}, validate: false,
  losses: {soft: {input: student(unlabelled), target: teacher(unlabelled)}})",
                  R"(datasets:
  pets: {type: image_folder, root: pets, transforms: [{type: resize, size: [8, 8]}]}
  pool: {type: image_folder, root: pool, transforms: [{type: resize, size: [8, 8]}]})");
  succeeds();
  const std::string change = "--overwrite --set datasets.pool.transforms=[{type:\tresize,size:\t";
  EXPECT_THAT(refused(change + "[9,8]}]"), HasSubstr("shape [3, 9, 8]"));
  EXPECT_THAT(refused(change + "[8,8]},{type:\tnormalize,mean:\t0.5,std:\t0.5}]"),
              HasSubstr("the same `normalize`"));
}

TEST_F(MethodsTogether, MixingSharesFollowTheBetaDistribution) {
  write_samples("zeros.safetensors",
                {{"inputs", at::zeros({2000, 1, 1, 1})}, {"labels", at::arange(2000) % 2}});
  write_samples("ones.safetensors", {{"inputs", at::ones({2000, 1, 1, 1})}});
  write_samples("identity.safetensors",
                {{"fc.weight", at::tensor({0.0F, 1.0F}).view({2, 1})}, {"fc.bias", at::zeros({2})}});
  write_samples("zero.safetensors", {{"fc.weight", at::zeros({2, 1})}, {"fc.bias", at::zeros({2})}});
  configure_stage(R"(epochs: 1, train: {dataset: zeros, unlabelled: ones, batch_size: 2000}, validate: false,
  inputs: {mixed: {type: interpolation, share: 0.25, concentration: 4}},
  losses: {labels: null, soft: {type: l1, input: student(mixed), target: teacher(mixed), weight: 1},
           squares: {type: mse, input: student(mixed), target: teacher(mixed)}})",
                  R"(datasets:
  zeros: {type: tensors, path: zeros.safetensors}
  ones: {type: tensors, path: ones.safetensors}
models:
  teacher: {type: mlp, hidden: [], weights: identity.safetensors}
  student: {type: mlp, hidden: [], weights: zero.safetensors})");
  succeeds();
  // One of the two outputs differs by the share. Beta(1, 3) has the mean 1/4 and the mean square 1/10.
  const Json losses = records("train").front()["losses"];
  EXPECT_NEAR(2 * losses["soft"].get<double>(), 0.25, 0.02);
  EXPECT_NEAR(2 * losses["squares"].get<double>(), 0.1, 0.015);
}

}  // namespace
}  // namespace retort::testing
