#include "data/augmentations/mixed_dataset.h"
#include "tests/support/image_files.h"
#include "tests/train/in_process.h"

namespace retort::testing {
namespace {

class MixedTraining : public InProcess {
 protected:
  MixedTraining() { configure(kMixing); }

  static constexpr const char* kMixing =
      "datasets: {train: {transforms: [{type: random_erasing, value: random}, "
      "{type: random_choice, transforms: [mixup, cutmix]}]}}\n";
};

TEST_F(MixedTraining, ResumesToTheSameBits) {
  succeeds("--output whole --set checkpoint.every_steps=3");
  succeeds("--resume-from whole/checkpoints/step-00000009 --set checkpoint.every_steps=3");
  expect_same_run("whole", "run");
}

// The images show their own labels, so that a model which passes them on tells what was mixed.
TEST_F(MixedTraining, CrossEntropyIsPyTorchsOnTheMixedLabels) {
  const at::Tensor classes = at::arange(8).remainder(3);
  write_samples("train.safetensors",
                {{"inputs", at::one_hot(classes).to(at::kFloat).view({8, 3, 1, 1})}, {"labels", classes}});
  write_samples("same.safetensors", {{"fc.weight", at::eye(3)}, {"fc.bias", at::zeros({3})}});
  configure(R"(datasets: {train: {transforms: mixup}}
teacher_store: {views: 1}
models:
  teacher: {type: mlp, hidden: [], weights: same.safetensors}
  student: {type: mlp, hidden: [], weights: same.safetensors}
stages:
  - name: distil
    epochs: 1
    validate: false
    train: {shuffle: false}
    losses:
      labels: {label_smoothing: 0.1, class_weights: [1, 2, 4]}
      same: {type: mse, input: student, target: labels}
)");
  succeeds();
  const auto dataset =
      from_yaml<std::shared_ptr<Dataset>>("{type: tensors, path: train.safetensors, transforms: mixup}");
  dataset->load();
  const at::Tensor mixed = with_mixing(dataset)
                               ->batch(std::array<int64_t, 8>{0, 1, 2, 3, 4, 5, 6, 7},
                                       RandomKey().child("views").child(0), c10::kCPU)
                               .at("labels");
  const at::Tensor expected =
      at::cross_entropy_loss(mixed, mixed, at::tensor({1.0F, 2.0F, 4.0F}), at::Reduction::Mean, -100, 0.1);
  const Json losses = records("train").front()["losses"];
  EXPECT_NEAR(losses["labels"], expected.item<double>(), 1e-5);
  EXPECT_NEAR(losses["same"], 0, 1e-10);
  EXPECT_NEAR(losses["soft"], 0, 1e-6);
  // Its score is for unmixed samples.
  EXPECT_EQ(records("baseline").front()["top1"], 100);
}

TEST_F(MixedTraining, AStoreGivesTheLiveTeachersOutputs) {
  succeeds("--output live --set teacher_store=off");
  succeeds("--set teacher_store.path=store");
  EXPECT_THAT(succeeds("--overwrite --set teacher_store.path=store"),
              HasSubstr("epoch 2  store of teacher: 100.0%"));
  EXPECT_THAT(differing(weights(), weights("student", "live")), IsEmpty());
  EXPECT_THAT(retort("check --config exp.yaml --set teacher_store.views=1").out,
              HasSubstr("too few views repeat"));
}

TEST_F(MixedTraining, AStageIsValidatedByItsLossOnUnmixedLabels) {
  configure(std::string(kMixing) + R"(stages:
  - name: distil
    models: {student: {adaptations: {head: {type: linear, input: fc, out_features: 4}}}}
    losses: {labels: {input: student.head}}
)");
  succeeds();
  EXPECT_GT(records("validate").back()["loss"], 0);
}

TEST_F(MixedTraining, ImageFilesAreAugmentedAndMixedToo) {
  if (!has_image_libraries()) {
    GTEST_SKIP() << "this build reads no image files";
  }
  write_image_folder("photos", {"cat", "dog"}, 8);
  const auto photos_with = [&](const std::string& transforms) {
    configure(
        "stages: [{name: distil, validate: false}]\ndatasets: {train: {type: image_folder, root: photos, "
        "transforms: [{type: random_resized_crop, size: 8}, rand_augment, " +
        transforms + "]}}");
  };
  photos_with("");
  succeeds("--output plain");
  photos_with("{type: cutmix, p: 0}");
  succeeds("--output never");
  photos_with("cutmix");
  succeeds();
  EXPECT_THAT(differing(weights("student", "never"), weights("student", "plain"), "", 1e-5), IsEmpty());
  EXPECT_THAT(differing(weights(), weights("student", "plain"), "", 1e-3), Not(IsEmpty()));
}

TEST_F(MixedTraining, NothingIsScoredOnMixedSamples) {
  const auto refusal = HasSubstr("'train' mixes its images and labels");
  EXPECT_THAT(refused("--set stages.distil.validate.dataset=train"), refusal);
  EXPECT_THAT(refused("--set test.dataset=train"), refusal);
  EXPECT_THAT(retort("eval --config exp.yaml --model teacher --dataset train").err, refusal);
}

TEST_F(MixedTraining, AModelWithMoreClassesNeedsThemNamed) {
  const std::string wider = "--set models.student.num_classes=6 --set models.teacher.num_classes=6";
  EXPECT_THAT(refused(wider), HasSubstr("mixup and cutmix take `num_classes`"));
  configure("datasets: {train: {transforms: {type: cutmix, num_classes: 6}}}");
  succeeds(wider);
}

}  // namespace
}  // namespace retort::testing
