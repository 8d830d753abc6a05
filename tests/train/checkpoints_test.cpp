#include "core/text.h"
#include "tests/train/reruns.h"
#include "weights/checkpoint.h"
#include "weights/safetensors.h"

namespace retort::testing {
namespace {

constexpr const char* kEverythingOn = R"(ema: {decay: 0.9, warmup: true}
log_every: 3
checkpoint: {every_steps: 1}
test: val
datasets: {train: {transforms: [{type: random_crop, size: 8, padding: 1}, horizontal_flip]}}
models: {student: {dropout: 0.2}}
)";

class Checkpoints : public InProcess {
 protected:
  // The folder of `run` as a crash would leave it, had that come between the checkpoint of `step` and the
  // next.
  static void crash_copy(int64_t step, const std::string& to) {
    copy_as_of(step, "run", to);
    append_to_file(fs::path(to) / "metrics.jsonl", R"({"event":"tra)");
  }

  static Words score_rows(const std::string& run = "run") {
    Words steps = split(read_file(fs::path(run) / "scores.tsv"), '\n');
    steps.pop_back();
    for (std::string& row : steps) {
      row = split(row, '\t').front();
    }
    return steps;
  }
};

TEST_F(Checkpoints, ResumeFromAnyStepEndsInTheSameBits) {
  configure(std::string(kEverythingOn) + kTwoStages + R"(    grad_accum_step: 3
  - name: third
    steps: 9
    amp: fp16
    validate: {dataset: val, every_steps: 2}
    models: {student: {reinitialize: true}}
    losses: {labels: {type: cross_entropy, input: student, weight: {type: linear, from: 0.1, to: 1, steps: 5}}}
    scheduler: {type: plateau, patience: 1, threshold: 0.5}
)");
  succeeds();
  EXPECT_LT(records("train").back()["lr"]["default"], 0.01);
  for (const int64_t step : checkpoint_steps()) {
    const std::string copy = fmt::format("from{}", step);
    crash_copy(step, copy);
    EXPECT_THAT(succeeds("--output " + copy), HasSubstr(fmt::format("at step {},", step)));
    expect_same_run("run", copy);
    EXPECT_EQ(score_rows(copy), score_rows());
  }
}

TEST_F(Checkpoints, SavedConfigRepeatsTheRunFromAnywhere) {
  configure(std::string(kEverythingOn) + kTwoStages);
  succeeds("--set seed=7");
  EXPECT_THAT(read_file("run/config.yaml"), AllOf(HasSubstr("seed: 7"), HasSubstr("num_classes: 4")));
  EXPECT_THAT(read_file("run/checkpoints/step-00000021/info.yaml"),
              AllOf(HasSubstr("global_batch: 8"), HasSubstr("libtorch: 2."), HasSubstr("top1:"),
                    HasSubstr("rates:")));
  fs::create_directory("elsewhere");
  fs::current_path("elsewhere");
  succeeds(
      "--config ../run/config.yaml --output again --set "
      "stages.second.train={dataset:\ttrain,batch_size:\t8,workers:\t2}");
  expect_same_run("../run", "again");
  fs::current_path("..");
  succeeds("--output other_seed");
  EXPECT_THAT(differing(weights(), weights("student", "other_seed")), Not(IsEmpty()));
}

TEST_F(Checkpoints, FinishedRunIsLeftAloneUnlessGivenMoreEpochs) {
  const Ending first = train();
  const auto written = fs::last_write_time("run/weights/student.safetensors");
  EXPECT_EQ(train().out, first.out);
  EXPECT_EQ(fs::last_write_time("run/weights/student.safetensors"), written);
  succeeds("--set stages.distil.epochs=4 --set checkpoint.keep_last=50");
  succeeds("--set stages.distil.epochs=4 --output whole");
  expect_same_run("run", "whole");
  EXPECT_THAT(refused(), HasSubstr("it has 14 steps now, but 28 are done"));
  succeeds("--overwrite");
  EXPECT_THAT(checkpoint_steps(), ElementsAre(0, 7, 14));
}

TEST_F(Checkpoints, ChangesThatWouldSpoilARunAreRefused) {
  make_teacher();
  configure(
      "models: {teacher: {weights: teacher.safetensors}, student: {weights: {path: start.safetensors, "
      "modules: fc}}}");
  fs::copy("teacher.safetensors", "start.safetensors");
  succeeds();
  crash_copy(7, "cut");
  EXPECT_THAT(
      refused("--output cut --set stages.distil.optimizer.lr=0.5 --set seed=3"),
      AllOf(HasSubstr("stages.distil.optimizer.lr: was '0.05', and is now '0.5'"), HasSubstr("seed")));
  EXPECT_THAT(refused("--output cut --set datasets.train.path=val.safetensors"), HasSubstr("have changed"));
  EXPECT_THAT(refused("--output cut --set models.student.weights.path=run"),
              HasSubstr("that student started with"));
  fs::rename("teacher.safetensors", "moved.safetensors");
  NamedTensors other = read_safetensors("moved.safetensors");
  other.at("fc.bias") += 1e-3;
  write_safetensors("teacher.safetensors", other);
  EXPECT_THAT(refused("--output cut"), HasSubstr("not the weights that teacher started with"));
  EXPECT_THAT(checkpoint_steps("cut"), ElementsAre(0, 7));

  fs::remove("start.safetensors");
  fs::rename("val.safetensors", "held.safetensors");
  succeeds(
      "--output cut --set models.teacher.weights=moved.safetensors --set datasets.val.path=held.safetensors "
      "--set device=cpu --set stages.distil.optimizer.lr=5e-2");
  expect_same_run("run", "cut");
}

TEST_F(Checkpoints, DamagedOneIsNamedAndTheOneBeforeUsed) {
  succeeds();
  for (const std::string file :
       {"state.safetensors", "info.yaml", "config.yaml", "inputs.yaml", "checksums"}) {
    crash_copy(14, file);
    const fs::path damaged = fs::path(file) / "checkpoints/step-00000014" / file;
    std::string bytes = read_file(damaged);
    bytes[bytes.size() - 3] ^= 1;
    write_file_atomically(damaged, bytes);
    EXPECT_THAT(succeeds("--output " + file),
                AllOf(HasSubstr("step-00000014' is damaged"), HasSubstr("at step 7,")));
    expect_same_run("run", file);
    EXPECT_TRUE(fs::exists(fs::path(file) / "checkpoints/step-00000014.damaged"));
  }
  crash_copy(0, "lost");
  fs::remove("lost/checkpoints/step-00000000/state.safetensors");
  EXPECT_THAT(refused("--output lost"),
              AllOf(HasSubstr("state.safetensors is missing"), HasSubstr("--overwrite")));
}

TEST_F(Checkpoints, LaterFormatIsRefusedAndNotTakenForDamage) {
  succeeds();
  write_file_atomically("run/checkpoints/step-00000014/info.yaml", "format: 2\n");
  EXPECT_THAT(refused(), HasSubstr("checkpoint format 2"));
}

TEST_F(Checkpoints, OtherPeoplesFilesAreNotOverwritten) {
  folder.write("run/config.yaml", "mine");
  folder.write("run/weights/notes.txt", "mine");
  EXPECT_THAT(refused(), HasSubstr("config.yaml' is in the way"));
  folder.write("config.yaml", "extends: exp.yaml");
  EXPECT_THAT(refused("--config config.yaml --output . --overwrite"), HasSubstr("would delete"));
  EXPECT_EQ(read_file("run/config.yaml"), "mine");
  succeeds("--overwrite");
  EXPECT_EQ(read_file("run/weights/notes.txt"), "mine");
  EXPECT_THAT(refused("--overwrite --set models.student.weights=run"), HasSubstr("would delete"));
}

TEST_F(Checkpoints, PruningKeepsTheLastAndTheBest) {
  for (const std::string metric : {"top1", "loss"}) {
    succeeds(
        fmt::format("--output {0} --set checkpoint.keep_last=2 --set stages.distil.validate.metric={0} "
                    "--set stages.distil.epochs=12 --set stages.distil.optimizer.lr=0.3",
                    metric));
    const auto scores = records("validate", metric);
    const int64_t best = std::ranges::min(scores, {}, [&](const Json& score) {
      return score[metric].get<double>() * (metric == "loss" ? 1 : -1);
    })["step"];
    const std::set<int64_t> wanted{best, 77, 84};
    EXPECT_THAT(checkpoint_steps(metric), ::testing::ElementsAreArray(wanted));
    EXPECT_THAT(differing(weights("student.best", metric), saved(best, "model.student", metric)), IsEmpty());
    EXPECT_THAT(score_rows(metric), SizeIs(14));
  }
}

TEST_F(Checkpoints, ForkTakesTheFullStateAndMayChangeTheFuture) {
  configure(std::string(kEverythingOn) + kTwoStages);
  succeeds();
  const std::string fork = "--resume-from run/checkpoints/step-00000010 ";
  succeeds(fork + "--output same");
  expect_same_run("run", "same");
  for (int attempt = 0; attempt < 2; ++attempt) {
    succeeds(fork +
             "--output slower --set stages.second.optimizer.lr=0 --set stages.second.losses.soft=null");
  }
  EXPECT_THAT(differing(weights("student", "slower"), saved(10), "fc"), IsEmpty());
  EXPECT_THAT(refused(fork + "--output past --set stages.distil.optimizer.lr=1"),
              HasSubstr("stages.distil.optimizer.lr"));
  EXPECT_FALSE(fs::exists("past"));
}

TEST_F(Checkpoints, ForkMayChangeGroupsSchedulersAndWhatOnlyLaterStagesUse) {
  const std::string later = R"(datasets: {other: {type: tensors, path: train.safetensors}}
models: {small: {type: mlp, hidden: [3]}}
stages: [{name: later, epochs: 1, train: other, losses: {a: {type: cross_entropy, input: small}}, optimizer: {type: sgd, lr: 1}}]
)";
  configure(later);
  succeeds();
  const std::string fork = "--resume-from run/checkpoints/step-00000007 ";
  succeeds(fork +
           "--output changed --set models.small.hidden=[5] --set datasets.other.limit=9 --set "
           "stages.distil.scheduler=plateau");
  EXPECT_EQ(weights("small", "changed").at("fc.weight").size(1), 5);
  configure(
      "stages: [{name: distil, optimizer: {module_wise_params: [{module: student.fc, lr: 1}]}, scheduler: "
      "{type: exponential, gamma: 0.5}}]");
  succeeds(fork + "--output dropped");
  EXPECT_EQ(records("train", "dropped").back()["lr"], Json({{"default", 0.025}, {"student.fc", 0.5}}));
  EXPECT_THAT(refused(fork + "--output used --set datasets.val.limit=9"), HasSubstr("datasets.val.limit"));
}

TEST_F(Checkpoints, ForkIsNeverMistakenForAResume) {
  succeeds();
  EXPECT_THAT(refused("--resume-from run/checkpoints/step-00000007"), HasSubstr("needs a new --output"));
  EXPECT_THAT(refused("--resume-from nowhere"), HasSubstr("was not forked from"));
  succeeds("--output fork --resume-from run/checkpoints/step-00000007");
  EXPECT_THAT(refused("--output fork --resume-from run/checkpoints/step-00000000"),
              HasSubstr("was not forked from"));
  fs::remove_all("run");
  succeeds("--output fork --resume-from run/checkpoints/step-00000007 --set stages.distil.epochs=3");
}

TEST_F(Checkpoints, MovedOrCopiedRunGoesOnWhereItNowIs) {
  make_teacher();
  configure(
      "models: {teacher: {weights: teacher.safetensors}, student: {weights: {path: start.safetensors, "
      "modules: fc}}}");
  fs::copy("teacher.safetensors", "start.safetensors");
  fs::create_directory("project");
  for (const char* file : {"base.yaml", "exp.yaml", "train.safetensors", "val.safetensors",
                           "teacher.safetensors", "start.safetensors"}) {
    fs::rename(file, fs::path("project") / file);
  }
  fs::current_path("project");
  succeeds();
  fs::remove("start.safetensors");
  fs::current_path("..");
  fs::rename("project", "moved");
  fs::copy("moved/run", "moved/copy", fs::copy_options::recursive);
  ASSERT_EQ(retort("train --config moved/copy/config.yaml --set stages.distil.epochs=3").status, 0);
  EXPECT_EQ(checkpoint_steps("moved/copy").back(), 21);
  EXPECT_EQ(checkpoint_steps("moved/run").back(), 14);
  EXPECT_EQ(evaluate("--run moved/run --model teacher")["loss"],
            records("baseline", "moved/run").front()["loss"]);
  fs::current_path("moved");
  succeeds("--set stages.distil.epochs=3");
  expect_same_run("run", "copy");
}

TEST_F(Checkpoints, FinishedRunNeedsNoCheckpointsToBeLeftAlone) {
  succeeds();
  for (const char* gone : {"run/checkpoints/step-00000014", "run/checkpoints"}) {
    fs::remove_all(gone);
    EXPECT_THAT(succeeds(), HasSubstr("is finished"));
    EXPECT_EQ(evaluate("--run run")["step"], 14);
  }
  refused("--set seed=1");
}

TEST_F(Checkpoints, MovingAverageFollowsWeightsAndBuffers) {
  succeeds("--set ema=0.75 --set checkpoint.every_steps=1 --set stages.distil.epochs=1");
  NamedTensors expected = saved(0);
  for (int64_t step = 1; step <= 7; ++step) {
    for (const auto& [name, live] : saved(step)) {
      expected[name] = live.is_floating_point() ? 0.75 * expected[name] + 0.25 * live : live;
    }
  }
  EXPECT_THAT(differing(weights("student.ema"), expected, "", 1e-6), IsEmpty());
  EXPECT_EQ(evaluate("--run run --ema")["loss"], records("validate").back()["loss"]);
  succeeds("--set stages.distil.epochs=1 --output without");
  EXPECT_THAT(differing(weights(), weights("student", "without")), IsEmpty());
}

}  // namespace
}  // namespace retort::testing
