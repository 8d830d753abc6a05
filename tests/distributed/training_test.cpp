#include "tests/distributed/launching.h"
#include "weights/safetensors.h"

namespace retort::testing {
namespace {

using Training = Launching;

// 50 samples end in a batch of 2, which leaves one of three processes without any. The weights of the classes
// make the shares' denominators uneven. The student has several buckets of gradients, and later thaws a
// layer.
constexpr const char* kWithoutBatchNorm = R"(ema: 0.9
test: val
datasets: {train: {transforms: [{type: random_crop, size: 8, padding: 1}, horizontal_flip]}}
models:
  teacher: {type: mlp, hidden: [12], weights: random}
  student: {type: mlp, hidden: [16, 600, 600]}
stages:
  - name: distil
    epochs: 1
    train: {batch_size: 6}
    models:
      student:
        frozen_modules: hidden.0
        adaptations: {narrow: {type: linear, input: hidden.1, out_features: 12}}
    losses: {labels: null, soft: {type: mse, input: student.narrow, target: teacher.hidden.0}}
  - name: mutual
    epochs: 2
    grad_accum_step: 2
    max_grad_norm: 1
    models: {teacher: {requires_grad: true}}
    losses:
      labels: {type: cross_entropy, input: [student, teacher], class_weights: [1, 9, 0.1, 3]}
      soft: {type: kd, input: student, target: teacher, detach: false}
    optimizer: {type: sgd, lr: 0.05, momentum: 0.9, weight_decay: 0.01}
    scheduler: {type: cosine, interval: step}
)";

TEST_F(Training, SeveralProcessesGiveWhatOneGivesAtTheGlobalBatch) {
  configure(kWithoutBatchNorm);
  succeeds("--output one");
  for (const int processes : {2, 3}) {
    const std::string log =
        launch(processes, fmt::format("--overwrite --set stages.distil.train.batch_size={}", 6 / processes));
    EXPECT_THAT(log, HasSubstr("several give what one would"));
    expect_close_runs("one");
    EXPECT_GT(records("train").front()["losses"]["soft"], 0);
    EXPECT_THAT(differing(saved(9, ""), saved(9, "", "one"), "", 2e-5), IsEmpty());
    EXPECT_THAT(differing(saved(0), saved(9), "fc"), IsEmpty())
        << "no loss of the first stage reads the head";
  }
}

TEST_F(Training, SynchronizedBatchNormSeesTheGlobalBatch) {
  configure("ema: 0.9\ntest: val\ndistributed: {sync_batch_norm: true}");
  succeeds("--output one --set stages.distil.train.batch_size=12");
  launch(3, "--set stages.distil.train.batch_size=4");
  expect_close_runs("one");
}

TEST_F(Training, ScoresAreThoseOfTheSavedWeightsWithEachSampleOnce) {
  configure("ema: 0.5\ntest: few\ndatasets: {few: {type: tensors, path: val.safetensors, limit: 2}}");
  EXPECT_THAT(launch(3), HasSubstr("BatchNorm sees one share"));
  const auto expect_as_alone = [&](const Json& record, const std::string& choice) {
    const Json alone = Json::parse(retort("eval --json --run run " + choice).out);
    EXPECT_EQ(record["samples"], alone["samples"]);
    EXPECT_EQ(record["top1"], alone["top1"]);
    EXPECT_NEAR(record["loss"], alone["loss"], 1e-6) << choice;
  };
  EXPECT_EQ(records("validate").back()["samples"], 21);
  expect_as_alone(records("validate").rbegin()[1], "");
  expect_as_alone(records("validate").back(), "--ema");
  expect_as_alone(records("test").back(), "--ema --dataset few");
}

TEST_F(Training, CompressedGradientsOnlyRound) {
  configure(kWithoutBatchNorm);
  succeeds("--output one");
  launch(2, "--set stages.distil.train.batch_size=3 --set distributed.gradients=bf16");
  EXPECT_THAT(differing(weights(), weights("student", "one"), "", 5e-3), IsEmpty());
  EXPECT_THAT(differing(weights(), weights("student", "one"), "", 1e-6), Not(IsEmpty()));
}

TEST_F(Training, OverflowOnOneProcessSkipsTheStepOnAll) {
  NamedTensors samples = read_safetensors("train.safetensors");
  samples["inputs"] = samples["inputs"].clone();
  samples["inputs"][14].mul_(3000);  // In rank 1's share of the second batch.
  write_samples("loud.safetensors", samples);
  configure(R"(amp: fp16
checkpoint: {every_steps: 1}
datasets: {train: {path: loud.safetensors}}
models: {student: {type: mlp}}
stages: [{name: distil, epochs: 1, train: {shuffle: false}, losses: {soft: null, labels: {weight: 0.5}}}])");
  succeeds("--output one");
  EXPECT_THAT(launch(2, "--set stages.distil.train.batch_size=4"),
              HasSubstr("step 2: the gradients overflow fp16"));
  EXPECT_THAT(differing(saved(1), saved(2)), IsEmpty());
  EXPECT_THAT(differing(saved(7, "scaler"), saved(7, "scaler", "one")), IsEmpty());
  expect_close_runs("one", "run", 2e-3);
}

TEST_F(Training, ResumesOnAnyNumberOfProcessesWithItsBatchAndRates) {
  configure(kWithoutBatchNorm);
  const std::string halved = "--set stages.distil.train.batch_size=3 ";
  const std::string scaled = halved + "--set stages.mutual.optimizer.scale_lr=true ";
  const auto cut_back = [](const std::string& run) {
    fs::remove_all("run");
    fs::copy(run, "run", fs::copy_options::recursive);
    fs::remove("run/summary.txt");
    fs::remove_all("run/checkpoints/step-00000019");
  };
  launch(2, scaled + "--output two");
  EXPECT_EQ(records("train", "two")[9]["lr"]["default"], 0.1);
  for (const int processes : {1, 3}) {
    cut_back("two");
    EXPECT_THAT(processes == 1 ? succeeds(scaled) : launch(processes, scaled), HasSubstr("at step 14"));
    expect_close_runs("two");
  }
  succeeds("--config two/config.yaml --output repeated");
  expect_close_runs("two", "repeated");

  succeeds("--output one");
  cut_back("one");
  EXPECT_THAT(launch(2, "--set stages.distil.train.batch_size=4", 2), HasSubstr("was '6', and is now '4'"));
  EXPECT_THAT(launch(2, halved), HasSubstr("at step 14"));
  expect_close_runs("one");
}

TEST_F(Training, FewerProcessesKeepThePlannedSharesOfBatchNormAndDropout) {
  configure(
      "processes: 3\nmodels: {student: {dropout: 0.2}}\nstages: [{name: distil, train: {batch_size: 4}}]");
  launch(3, "--output three");
  launch(2);
  expect_close_runs("three");
  succeeds("--output one");
  expect_close_runs("three", "one");
}

TEST_F(Training, CheckNamesWhatSeesOnlyOneShare) {
  configure("processes: 4\nmodels: {student: {dropout: 0.1}}");
  EXPECT_THAT(retort("check --config exp.yaml").out,
              AllOf(HasSubstr("batches of 32 in 4 shares"), HasSubstr("BatchNorm sees one share"),
                    HasSubstr("dropout")));
}

}  // namespace
}  // namespace retort::testing
