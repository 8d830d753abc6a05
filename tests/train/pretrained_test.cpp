#include "core/random.h"
#include "tests/support/http_server.h"
#include "tests/support/scoped_variable.h"
#include "tests/train/in_process.h"
#include "weights/download.h"
#include "weights/safetensors.h"

namespace retort::testing {
namespace {

constexpr const char* kTimmCard = R"({"architecture": "resnet8", "num_classes": 4, "pretrained_cfg": {
  "input_size": [3, 12, 12], "interpolation": "bicubic", "crop_pct": 0.8,
  "mean": [0.4, 0.5, 0.6], "std": [0.2, 0.25, 0.3]}})";

constexpr const char* kPixelsBase = R"(log_every: 1
datasets:
  pixels: {type: tensors, path: pixels.safetensors}
  normalized:
    type: tensors
    path: pixels.safetensors
    transforms: [{type: normalize, mean: [0.1, 0.2, 0.3], std: 0.5}]
  prepared: {type: tensors, path: prepared.safetensors}
models:
  teacher: {weights: published}
  student: {type: convnet, channels: [4]}
stages:
  - name: distil
    steps: 2
    train: {dataset: pixels, batch_size: 20}
    losses:
      soft: {type: kd, input: student, target: teacher}
      logged: {type: cross_entropy, input: teacher}
    optimizer: {type: sgd, lr: 0.05}
)";

// `published` is a folder as timm saves one, of a ResNet-8 that is trained enough to tell its inputs apart.
class Pretrained : public InProcess {
 protected:
  Pretrained() {
    write_samples("pixels.safetensors", {{"inputs", pixels}, {"labels", labels}});
    prepare({0.4, 0.5, 0.6}, {0.2, 0.25, 0.3});
    folder.write("base.yaml", kPixelsBase);
    succeeds(
        "--output first --set models.teacher=null --set models.student.type=resnet8 "
        "--set stages.distil.steps=30 --set stages.distil.train.dataset=prepared "
        "--set stages.distil.losses.soft=null --set stages.distil.losses.logged.input=student");
    folder.write("published/config.json", kTimmCard);
    fs::copy("first/weights/student.safetensors", "published/model.safetensors");
  }

  // Saves what a model with this normalisation should see.
  void prepare(const std::vector<float>& mean, const std::vector<float>& deviation) const {
    const at::Tensor resized = at::_upsample_bicubic2d_aa(pixels / 255.0, {12, 12}, false);
    write_samples("prepared.safetensors", {{"inputs", (resized - at::tensor(mean).view({3, 1, 1})) /
                                                          at::tensor(deviation).view({3, 1, 1})},
                                           {"labels", labels}});
  }

  double loss_on(const std::string& dataset, const std::string& more = "") const {
    return evaluate(fmt::format("--config exp.yaml --model teacher --dataset {} {}", dataset, more))["loss"];
  }

  at::Tensor pixels = at::randint(256, {20, 3, 8, 8}, RandomKey(1).generator(), at::kByte);
  at::Tensor labels = at::arange(20).remainder(4);
};

TEST_F(Pretrained, TakesItsTypeAndPreprocessingFromItsCard) {
  const double expected = loss_on("prepared",
                                  "--set models.teacher.weights=published/model.safetensors "
                                  "--set models.teacher.type=resnet8");
  EXPECT_EQ(loss_on("prepared"), expected) << "floats are used as they are";
  EXPECT_NEAR(loss_on("pixels"), expected, 1e-5);
  EXPECT_NEAR(loss_on("pixels", "--set models.teacher.type=resnet8"), expected, 1e-5);
  EXPECT_GT(std::abs(loss_on("normalized") - expected), 0.01);
}

TEST_F(Pretrained, ADatasetsNormalizeReplacesTheDefaultAndAModelsOwnReplacesBoth) {
  prepare({0.1, 0.2, 0.3}, {0.5, 0.5, 0.5});
  EXPECT_NEAR(loss_on("normalized"), loss_on("prepared"), 1e-5);
  prepare({0.7, 0.7, 0.7}, {0.3, 0.3, 0.3});
  for (const char* dataset : {"pixels", "normalized"}) {
    EXPECT_NEAR(loss_on(dataset, "--set models.teacher.preprocessing={mean:\t0.7,std:\t0.3}"),
                loss_on("prepared"), 1e-5);
  }
}

TEST_F(Pretrained, ATeacherGivesInTrainingWhatItGivesAlone) {
  configure("models: {student: {preprocessing: {size: 6, mean: 0.9, std: 0.1}}}");
  const double alone = loss_on("prepared");
  for (const char* path : {"true", "false"}) {
    EXPECT_THAT(succeeds(fmt::format("--overwrite --set optimize={}", path)),
                AllOf(HasSubstr("teacher sees the images as [N, 3, 12, 12]"),
                      HasSubstr("student sees the images as [N, 3, 6, 6]")));
    EXPECT_NEAR(records("train").back()["losses"]["logged"], alone, 1e-4);
  }
}

TEST_F(Pretrained, BothModelsSeeOneCrop) {
  configure(R"(datasets: {pixels: {transforms: [{type: random_crop, size: 12, padding: 6}, horizontal_flip]}}
models: {student: {preprocessing: {mean: [0.4, 0.5, 0.6], std: [0.2, 0.25, 0.3]}}}
stages: [{name: distil, losses: {gap: {type: mse, input: student@input, target: teacher@input}}}])");
  succeeds();
  EXPECT_EQ(records("train").back()["losses"]["gap"], 0);
}

TEST_F(Pretrained, AStoreNeverServesAnotherPreprocessing) {
  configure("teacher_store: {path: store}");
  succeeds();
  const std::string other = "--set models.teacher.preprocessing={mean:\t0.7,std:\t0.3}";
  succeeds("--output second " + other);
  EXPECT_NEAR(records("train", "second").back()["losses"]["logged"], loss_on("pixels", other), 1e-4);
}

TEST_F(Pretrained, AnotherNumberOfClassesGivesANewHead) {
  configure(R"(models: {teacher: null, student: {type: resnet8, weights: published, num_classes: 6}}
stages: [{name: distil, losses: {soft: null, logged: {input: student}}}])");
  EXPECT_THAT(succeeds(),
              HasSubstr("skipped 2: fc.bias, fc.weight; a new head for 6 classes, in place of 4"));
  EXPECT_TRUE(saved(0).at("conv1.weight").equal(weights("student", "first").at("conv1.weight")));
  EXPECT_THAT(retort("eval --config exp.yaml --dataset pixels").err, HasSubstr("wrong shape"));

  configure("models: {teacher: {num_classes: 6}, student: {num_classes: 6}}");
  EXPECT_THAT(refused("--overwrite"), HasSubstr("nothing has loaded, trained or copied fc.bias"));
}

TEST_F(Pretrained, PreprocessingTravelsWithARunAndAnExport) {
  configure(R"(models: {teacher: null, student: {type: resnet8, weights: published}}
stages: [{name: distil, train: {dataset: normalized}, losses: {soft: null, logged: {input: student}}}])");
  succeeds();
  const double trained = evaluate("--run run --dataset normalized")["loss"];
  ASSERT_EQ(retort("export --run run --to out").status, 0);
  for (const char* source : {"run", "out"}) {
    configure(fmt::format("models: {{teacher: {{type: resnet8, weights: {}}}}}", source));
    EXPECT_NEAR(loss_on("pixels"), trained, 1e-5) << source;
  }
}

TEST_F(Pretrained, AModelFromARunKeepsTheNormalizationOfItsData) {
  configure(R"(models: {teacher: null}
stages: [{name: distil, train: {dataset: normalized}, losses: {soft: null, logged: {input: student}}}])");
  succeeds();
  const double trained = evaluate("--run run --dataset normalized")["loss"];
  configure("models: {teacher: {type: convnet, channels: [4], weights: run}}");
  EXPECT_NEAR(loss_on("pixels"), trained, 1e-5);
  EXPECT_NEAR(loss_on("normalized", "--set datasets.normalized.transforms.0.std=0.1"), trained, 1e-5);
}

TEST_F(Pretrained, ARunResumesWhenTheStudentsSourceIsGone) {
  configure(R"(models: {teacher: null, student: {type: null, channels: null, weights: published}}
stages: [{name: distil, losses: {soft: null, logged: {input: student}}}])");
  succeeds("--output whole --set stages.distil.steps=4");
  succeeds();
  fs::remove_all("published");
  succeeds("--set stages.distil.steps=4");
  EXPECT_THAT(differing(weights(), weights("student", "whole")), IsEmpty());
}

TEST_F(Pretrained, GreyImagesReachAColourModel) {
  const at::Tensor grey = pixels.narrow(1, 0, 1).contiguous();
  write_samples("pixels.safetensors", {{"inputs", grey}, {"labels", labels}});
  pixels = grey.expand({-1, 3, -1, -1});
  prepare({0.4, 0.5, 0.6}, {0.2, 0.25, 0.3});
  EXPECT_NEAR(loss_on("pixels"), loss_on("prepared"), 1e-5);
}

TEST_F(Pretrained, ComesFromTheHubAndThenFromItsCache) {
  if (mistake_from([&] { sha256_of("base.yaml"); }).contains("libcurl")) {
    GTEST_SKIP() << "this build has no downloads";
  }
  HttpServer server;
  const std::string commit(40, 'a');
  for (const std::string file : {"config.json", "model.safetensors"}) {
    for (const std::string& revision : {commit, std::string("main")}) {
      server.serve(
          fmt::format("/timm/name/resolve/{}/{}", revision, file),
          {read_file("published/" + file), 200, {{"X-Repo-Commit", commit}, {"ETag", "tag-" + file}}});
    }
  }
  const ScopedVariable endpoint("HF_ENDPOINT", server.url(""));
  const ScopedVariable cache("HF_HUB_CACHE", folder / "hub");
  const ScopedVariable token("HF_TOKEN", "none");
  for (const char* offline : {"0", "1"}) {
    const ScopedVariable mode("HF_HUB_OFFLINE", offline);
    EXPECT_EQ(loss_on("pixels", "--set models.teacher.weights=hf://timm/name"), loss_on("pixels"));
  }
  const ScopedVariable offline("HF_HUB_OFFLINE", "1");
  fs::remove(folder / "hub/models--timm--name/snapshots" / commit / "config.json");
  EXPECT_THAT(refused("--set models.teacher={type:\tresnet8,weights:\thf://timm/name}"),
              HasSubstr("the config.json of hf://timm/name is not in the cache"));
}

TEST_F(Pretrained, NamesWhatIsWrongWithACard) {
  for (const auto& [card, message] :
       {std::pair{R"({"model_type": "swin"})", "is a 'hub_swin', which Retort does not have"},
        {"{}", "'type' is required, since no config.json says what published is"},
        {"<html>", "cannot read the config files that come with published"}}) {
    folder.write("published/config.json", card);
    EXPECT_THAT(refused(), HasSubstr(message));
  }
}

TEST_F(Pretrained, AgreementIsTheShareOfEqualGuesses) {
  // With the teacher's guesses for labels, agreement is accuracy.
  ASSERT_EQ(evaluate("--config exp.yaml --model teacher --dataset pixels")["top1"], 100);
  configure("stages: [{name: distil, validate: {dataset: pixels, metric: agreement}}]");
  succeeds();
  const Json last = records("validate").back();
  EXPECT_LT(last["agreement"], 100);
  EXPECT_EQ(last["agreement"], last["top1"]);
  EXPECT_EQ(evaluate("--run run --against teacher")["agreement"], last["top1"]);

  succeeds("--output unlabelled --set datasets.pixels.labels=false --set stages.distil.losses.logged=null");
  EXPECT_EQ(records("validate", "unlabelled").back()["agreement"], last["top1"]);
  EXPECT_THAT(refused("--overwrite --set stages.distil.losses.soft=null "
                      "--set stages.distil.losses.logged.input=student"),
              HasSubstr("no frozen model in this stage scores the same classes as student"));
}

}  // namespace
}  // namespace retort::testing
