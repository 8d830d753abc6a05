#include "tests/gpu/fixture.h"
#include "tests/train/classroom.h"
#include "weights/safetensors.h"

namespace retort::testing {
namespace {

// All that changes from step to step. Each epoch ends in a short step, which is not replayed.
constexpr const char* kChanging = R"(deterministic: true
ema: 0.9
datasets: {train: {transforms: [{type: random_crop, size: 8, padding: 1}, horizontal_flip]}}
models: {student: {channels: [8, 16], dropout: 0.3}}
stages:
  - name: distil
    epochs: 3
    grad_accum_step: 2
    max_grad_norm: 2
    train: {batch_size: 4}
    losses:
      labels: {class_weights: [1, 2, 1, 3], weight: {type: linear, from: 1, to: 0.2, epochs: 2}}
      soft: {temperature: {type: linear, from: 4, to: 1, steps: 15}}
    scheduler: {type: cosine, interval: step, warmup: {steps: 5}}
)";

class Capture : public Gpu {
 protected:
  // Returns the captured run's log.
  std::string expect_capture_changes_no_bit(const std::string& line) const {
    SCOPED_TRACE(line);
    EXPECT_THAT(succeeds(line + " --overwrite --output eager --set cuda_graph=false"),
                Not(HasSubstr("captured")));
    std::string log = succeeds(line + " --overwrite");
    EXPECT_THAT(log, HasSubstr("the step is captured"));
    expect_same_run("eager", "run");
    return log;
  }
};

TEST_F(Capture, FollowsSchedulesAndDropoutWithEachOptimizer) {
  configure(kChanging);
  expect_capture_changes_no_bit("");
  for (const std::string type : {"adamw", "rmsprop"}) {
    expect_capture_changes_no_bit("--set stages.distil.optimizer={lr:\t1e-3,type:\t" + type + "}");
  }
}

TEST_F(Capture, FollowsACyclingMomentum) {
  configure(kChanging);
  expect_capture_changes_no_bit("--set amp=bf16 --set stages.distil.scheduler=one_cycle");
}

TEST_F(Capture, FollowsTheLossScaleAndSkipsWhatOverflows) {
  configure(std::string(kChanging) + "amp: fp16");
  const std::string log = expect_capture_changes_no_bit(
      "--set stages.distil.losses.soft.weight.type=linear --set stages.distil.losses.soft.weight.from=0 "
      "--set stages.distil.losses.soft.weight.to=300 --set stages.distil.losses.soft.weight.steps=21");
  EXPECT_THAT(log.substr(log.find("the step is captured")), HasSubstr("overflow fp16"));
}

TEST_F(Capture, TakesBackABadBatch) {
  NamedTensors samples = read_safetensors("train.safetensors");
  samples["inputs"] = samples["inputs"].clone();
  samples["inputs"][35].mul_(1e30);
  write_samples("train.safetensors", samples);
  configure(std::string(kChanging) + "checkpoint: {every_steps: 1}");
  EXPECT_THAT(expect_capture_changes_no_bit("--set stages.distil.train.shuffle=false"),
              HasSubstr("step 5: "));
  EXPECT_THAT(differing(saved(4), saved(5)), IsEmpty());
  EXPECT_THAT(differing(saved(5), saved(6)), Not(IsEmpty()));
}

TEST_F(Capture, IsMadeAgainWhenOneOfTheStudentsStops) {
  for (const std::string type : {"sgd", "rmsprop"}) {
    Pupil stuck = kMlpPupil;
    stuck.optimizer = "lr: 1e-7, type: " + type;
    configure(Classroom{{stuck, kHintPupil}, "epochs: 4, early_stopping: 1", "deterministic: true"}.yaml());
    EXPECT_THAT(expect_capture_changes_no_bit(""),
                ::testing::ContainsRegex("is captured.*mlp stops early.*is captured"));
  }
}

TEST_F(Capture, IsLeftOutOfAProfile) {
  const Ending ending = train("--profile");
  EXPECT_THAT(ending.out, HasSubstr("stage distil: 14 steps"));
  EXPECT_THAT(ending.err, Not(HasSubstr("captured")));
}

TEST_F(Capture, SchedulesGiveTheCpusWeights) {
  configure(kChanging);
  succeeds("--output cpu --set device=cpu --set models.student.dropout=0");
  succeeds("--set models.student.dropout=0");
  expect_weights_close_to("cpu");
}

}  // namespace
}  // namespace retort::testing
