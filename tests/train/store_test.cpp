#include "tests/support/store_log.h"
#include "tests/train/in_process.h"
#include "weights/safetensors.h"

namespace retort::testing {
namespace {

using ::testing::Gt;
using ::testing::Lt;

// 18 views of each sample, and a hook inside the teacher beside its scores.
constexpr const char* kAugmented = R"(
datasets: {train: {transforms: [{type: random_crop, size: 8, padding: 1}, horizontal_flip]}}
models: {teacher: {type: resnet8, weights: random}, student: {channels: [4, 64]}}
stages:
  - name: distil
    epochs: 8
    losses: {hint: {type: attention_transfer, input: student.features.1, target: teacher.layer3.0.bn1}}
)";

class Store : public InProcess {
 protected:
  std::string on_disk(const std::string& line = "") const {
    return succeeds("--overwrite --set teacher_store.path=store " + line);
  }
  Ending fill(const std::string& line = "") const {
    return retort("store --config exp.yaml --set teacher_store.path=store " + line);
  }
  static fs::path table() {
    return std::ranges::find_if(fs::directory_iterator("store"),
                                [](const auto& entry) { return entry.is_directory(); })
        ->path();
  }
};

TEST_F(Store, RunsTheTeacherOnceInAllWithoutAugmentation) {
  configure(R"(stages:
  - {name: distil, epochs: 1}
  - {name: more, epochs: 2, losses: {soft: {type: kd, input: student, target: teacher}}})");
  EXPECT_THAT(computed_by_epoch(succeeds()), ElementsAre(50, 0, 0));
  EXPECT_THAT(computed_by_epoch(succeeds("--output live --set teacher_store=off")), IsEmpty());
  expect_same_run("live", "run");
}

TEST_F(Store, ShuffledAndCroppedBatchesGetTheLiveTeachersLosses) {
  configure(kAugmented);
  succeeds("--output live --set teacher_store=off");
  // Of 18 views, 8 draws meet 18 * (1 - (17/18)^8) = 6.6.
  EXPECT_THAT(computed_in_all(succeeds()), AllOf(Gt(310), Lt(350)));
  expect_same_run("live", "run");
  on_disk();
  EXPECT_EQ(computed_in_all(on_disk()), 0);
  expect_same_run("live", "run");

  // A student that learns would magnify the two paths' rounding.
  const std::string still = " --set stages.distil.optimizer.lr=0";
  succeeds("--output plain --set optimize=false" + still);
  on_disk(still);
  for (const auto& [stored, plain] : std::views::zip(records("train"), records("train", "plain"))) {
    EXPECT_NEAR(stored["losses"]["soft"], plain["losses"]["soft"], 1e-4);
    EXPECT_NEAR(stored["losses"]["hint"], plain["losses"]["hint"], 1e-5);
  }
}

TEST_F(Store, ChangesNoBitInReducedPrecisionOrWithAccumulation) {
  configure(kAugmented);
  const std::string line = " --set amp=bf16 --set stages.distil.grad_accum_step=3";
  succeeds("--output live --set teacher_store=off" + line);
  EXPECT_LT(computed_in_all(succeeds(line)), 400);
  expect_same_run("live", "run");
}

TEST_F(Store, AResumeWithAnEmptyOrAnotherStoreGivesTheSameBits) {
  configure(kAugmented);
  succeeds("--output whole");
  succeeds("--set stages.distil.epochs=1");
  succeeds("--set stages.distil.epochs=5");
  succeeds("--set teacher_store.path=store");
  EXPECT_THAT(differing(weights(), weights("student", "whole")), IsEmpty());
  EXPECT_THAT(refused("--set teacher_store.views=2"),
              HasSubstr("had neither views nor top_k, and now has views 2"));
}

TEST_F(Store, StaysOutOfTheWayWhereFewViewsRepeat) {
  configure(kAugmented);
  const auto plan = [&](const std::string& line) { return retort("check --config exp.yaml " + line).out; };
  const std::string cifar = "--set datasets.train.transforms.0.padding=4 --set stages.distil.epochs=";
  EXPECT_THAT(plan(cifar + "20"), HasSubstr("teacher runs at every step: too few views repeat"));
  EXPECT_THAT(plan(cifar + "240"), ::testing::ContainsRegex("stored in memory, for about [45].% hits"));
  EXPECT_THAT(plan("--set teacher_store.max_gb=1e-6"), HasSubstr("`max_gb` would hold too few"));
}

TEST_F(Store, LeavesAloneATeacherThatIsNoFixedFunctionOfTheSample) {
  for (const char* settings :
       {"{models: {teacher: {live_statistics: true}}, name: distil}",
        "{models: {teacher: {requires_grad: true}}, losses: {soft: {detach: false}}, name: distil}",
        "{models: {teacher: {adaptations: {head: {type: linear, input: student, out_features: 4}},"
        " frozen_modules: head}}, losses: {soft: {target: teacher.head}}, name: distil}"}) {
    configure(fmt::format("stages: [{}]", settings));
    EXPECT_THAT(on_disk(), AllOf(HasSubstr("this has no effect"), Not(HasSubstr("% hits")))) << settings;
  }
  EXPECT_FALSE(fs::exists("store"));
}

TEST_F(Store, ServesNothingOnceAnythingThatDecidesTheOutputsHasChanged) {
  make_teacher();
  configure("models: {teacher: {weights: teacher.safetensors}}");
  EXPECT_EQ(computed_in_all(on_disk()), 50);
  EXPECT_EQ(computed_in_all(on_disk("--set seed=5 --set stages.distil.train.batch_size=5 "
                                    "--set stages.distil.losses.soft.temperature=3")),
            0);
  for (const char* change :
       {"amp=bf16", "optimize=false", "teacher_store.top_k=2",
        "datasets.train.transforms={type:\tnormalize,mean:\t0,std:\t1.001}",
        "stages.distil.losses.soft={type:\tmse,input:\tstudent.features.1,target:\tteacher.features.1}"}) {
    EXPECT_EQ(computed_in_all(on_disk(std::string("--set ") + change)), 50) << change;
  }

  NamedTensors samples = read_safetensors("train.safetensors");
  samples["inputs"][7][0][3][3] += 1e-3;
  write_samples("train.safetensors", samples);
  EXPECT_EQ(computed_in_all(on_disk()), 1);

  const NamedTensors teacher = read_safetensors("teacher.safetensors");
  for (const auto& [name, tensor] : teacher) {
    if (tensor.is_floating_point()) {
      tensor.flatten()[0] += 1e-3;
      write_samples("teacher.safetensors", teacher);
      EXPECT_EQ(computed_in_all(on_disk()), 50) << name;
    }
  }
}

TEST_F(Store, FollowsATeacherThatChangesBetweenStages) {
  configure(R"(models: {other: {type: convnet, channels: [6, 8], weights: random}}
stages:
  - {name: distil}
  - name: copied
    epochs: 2
    models: {teacher: {copy_from: other}}
    losses: {soft: {type: kd, input: student, target: teacher}}
)");
  EXPECT_THAT(computed_by_epoch(succeeds()), ElementsAre(50, 0, 50, 0));
  succeeds("--output live --set teacher_store=off");
  expect_same_run("live", "run");
  EXPECT_THAT(fill().err, HasSubstr("copied  teacher is left out"));
}

TEST_F(Store, TellsApartLayersThatDifferOnlyInTheirSettings) {
  configure(R"(x-pools: &pools
  p: {type: max_pool2d, kernel_size: 3, stride: 1, padding: 1}
  q: {type: max_pool2d, kernel_size: 5, stride: 1, padding: 2}
stages:
  - name: distil
    models: {teacher: {sequential: [features.0, +p, features.1, +q, flatten, fc], adaptations: *pools}}
  - name: swapped
    epochs: 2
    models: {teacher: {sequential: [features.0, +q, features.1, +p, flatten, fc]}}
    losses: {soft: {type: kd, input: student, target: teacher}}
)");
  EXPECT_THAT(computed_by_epoch(succeeds()), ElementsAre(50, 0, 50, 0));
  EXPECT_THAT(computed_by_epoch(on_disk()), ElementsAre(50, 0, 50, 0));
}

TEST_F(Store, ARunGoesOnWithoutAStoreThatItCannotOpen) {
  succeeds("--output live");
  on_disk();
  fs::remove("store/lock");
  EXPECT_EQ(computed_in_all(on_disk()), 0);
  fs::remove(table() / "keys");
  EXPECT_THAT(on_disk(), HasSubstr("teacher runs without its store: cannot open"));
  expect_same_run("live", "run");
  EXPECT_EQ(fill().status, 1);
}

TEST_F(Store, ViewsGoOnFromStageToStage) {
  configure(R"(teacher_store: {views: 2}
datasets: {train: {transforms: [{type: random_crop, size: 8, padding: 4}]}}
x-more: &more {epochs: 1, losses: {soft: {type: kd, input: student, target: teacher}}}
stages: [{name: distil, epochs: 1}, {<<: *more, name: second}, {<<: *more, name: third}])");
  EXPECT_THAT(computed_by_epoch(succeeds()), ElementsAre(50, Gt(45), 0));
}

TEST_F(Store, FillsForTheVariantsOfASweepThatHaveATeacher) {
  configure("sweep: {stages.distil.losses.soft: [null, {weight: 2}]}");
  EXPECT_EQ(computed_in_all(fill().err), 50);
}

TEST_F(Store, RefusesATableThatOtherCodeFilledOrThatItCannotRead) {
  on_disk();
  const fs::path info = table() / "info.yaml";
  const auto refusal = [&](const std::string& text) {
    write_file_atomically(info, text);
    return refused("--overwrite --set teacher_store.path=store");
  };
  EXPECT_THAT(refusal("{format: 1, witness: [1, 2, 3, 4]}"), HasSubstr("the model's code has changed"));
  EXPECT_THAT(refusal("{format: 2}"), HasSubstr("has format 2"));
  EXPECT_THAT(refusal("[}"), AllOf(HasSubstr("is damaged"), HasSubstr("delete that folder")));
  EXPECT_THAT(refused("--overwrite --set teacher_store.path=base.yaml"), HasSubstr("is no folder"));
  EXPECT_THAT(refused("--set teacher_store=store"), HasSubstr("{path: FOLDER}"));
}

TEST_F(Store, AFilledStoreSparesTheRunItsTeacher) {
  configure(kAugmented);
  succeeds("--output live --set teacher_store=off");
  ASSERT_EQ(fill().status, 0);
  EXPECT_EQ(computed_in_all(on_disk()), 0);
  expect_same_run("live", "run");
  ASSERT_EQ(fill("--set sweep.seed=[1,2]").status, 0);
  EXPECT_EQ(computed_in_all(on_disk("--set seed=2")), 0);
  EXPECT_THAT(retort("store --config exp.yaml").err, HasSubstr("no store on disk"));
}

TEST_F(Store, AFullStoreStopsGrowingAndTheRunGoesOn) {
  succeeds("--output live");
  // A row is a key, four scores and a checksum: 40 bytes.
  const std::string limit = "--set teacher_store.max_gb=1e-6";
  const Ending filling = fill(limit);
  EXPECT_EQ(filling.status, 1);
  EXPECT_THAT(filling.err, HasSubstr("only partly filled"));
  EXPECT_EQ(fs::file_size(table() / "keys") + fs::file_size(table() / "rows"), 1000);
  EXPECT_THAT(on_disk(limit), HasSubstr("takes no more of teacher's outputs"));
  expect_same_run("live", "run");
  EXPECT_GE(computed_in_all(on_disk(limit + " --set amp=bf16")), 50);
  EXPECT_EQ(computed_in_all(on_disk()), 25);
}

TEST_F(Store, ViewsMakeAPoolThatAnySeedDrawsFrom) {
  configure(std::string(kAugmented) + "teacher_store: {views: 3}");
  const std::vector<int> computed = computed_by_epoch(succeeds());
  EXPECT_THAT(computed, ElementsAre(50, Gt(40), Gt(35), 0, 0, 0, 0, 0));
  configure("");
  make_teacher();
  configure(
      "datasets: {train: {transforms: [{type: random_crop, size: 8, padding: 1}]}}\n"
      "models: {teacher: {weights: teacher.safetensors}}\nteacher_store: {views: 2}");
  on_disk();
  EXPECT_EQ(computed_in_all(on_disk("--set seed=1")), 0);
}

TEST_F(Store, TopKChangesOnlyScoresThatKdAloneReads) {
  make_teacher();
  configure("models: {teacher: {weights: teacher.safetensors}}");
  succeeds("--output exact");
  // One score that is left out is levelled to itself.
  succeeds("--set teacher_store.top_k=3");
  EXPECT_THAT(differing(weights(), weights("student", "exact"), "", 1e-5), IsEmpty());
  succeeds("--overwrite --set teacher_store.top_k=1");
  EXPECT_THAT(differing(weights(), weights("student", "exact"), "", 1e-5), Not(IsEmpty()));
  EXPECT_THAT(succeeds("--overwrite --set teacher_store.top_k=1 --set "
                       "stages.distil.losses.labels={type:\tmse,input:\tstudent,target:\tteacher}"),
              HasSubstr("this has no effect"));
}

TEST_F(Store, AnInt8TeacherIsCloseReportsItAndHasItsOwnRows) {
  configure(std::string(kAugmented) + "    optimizer: {lr: 0}");
  const std::string int8 = "--set stages.distil.models.teacher.int8=true";
  if (const Ending check = retort("check --config exp.yaml " + int8); check.err.contains("oneDNN")) {
    GTEST_SKIP() << check.err;
  }
  const int exact_misses = computed_in_all(on_disk("--output exact"));
  const std::string log = on_disk(int8);
  EXPECT_THAT(log, ::testing::ContainsRegex("teacher.fc is [0-4].[0-9]+% off .* top class of (9.|100)"));
  EXPECT_EQ(computed_in_all(log), exact_misses);
  EXPECT_NE(records("train"), records("train", "exact"));
  for (const auto& [own, exact] : std::views::zip(records("train"), records("train", "exact"))) {
    EXPECT_NEAR(own["losses"]["soft"], exact["losses"]["soft"], 0.1 * exact["losses"]["soft"].get<double>());
  }
  succeeds(int8 + " --output live --set teacher_store=off");
  expect_same_run("live", "run");
  EXPECT_THAT(refused("--overwrite --set stages.distil.models.student.int8=true"),
              HasSubstr("int8 is for a frozen model"));
}

}  // namespace
}  // namespace retort::testing
