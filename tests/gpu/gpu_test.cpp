#include "core/random.h"
#include "tests/gpu/fixture.h"
#include "weights/weights_file.h"

namespace retort::testing {
namespace {

// Uses every part of a run that keeps tensors.
constexpr const char* kEverything = R"(deterministic: true
ema: 0.9
test: val
datasets:
  train:
    transforms:
      - {type: random_crop, size: 8, padding: 2, padding_mode: reflect}
      - horizontal_flip
      - {type: pad, padding: [1, 2], fill: 0.25}
      - vertical_flip
      - {type: center_crop, size: 8}
      - {type: normalize, mean: 0.1, std: 0.9}
stages:
  - name: distil
    epochs: 1
    grad_accum_step: 2
    models:
      student:
        sequential: [features.0, +regressor]
        adaptations: {regressor: {type: conv_reg, out_channels: 6, kernel_size: 1}}
    losses: {labels: null, soft: {type: mse, input: student.regressor, target: teacher.features.0}}
  - name: second
    epochs: 2
    max_grad_norm: 1
    models:
      student: {frozen_modules: features.0, adaptations: {some: {type: select, input: fc, indices: [0, 2]}}}
      teacher: {adaptations: {some: {type: select, input: fc, indices: [0, 2]}}}
    losses:
      labels: {type: cross_entropy, input: student, class_weights: [1, 2, 1, 3], label_smoothing: 0.1}
      soft: {type: kd, input: student.some, target: teacher.some}
      maps: {type: attention_transfer, input: student.features.1, target: teacher.features.1}
    optimizer:
      - {type: adamw, lr: 0.01, eps: 1e-3, modules: student.features}
      - {type: sgd, lr: 0.01, momentum: 0.9, modules: student.fc}
  - name: anew
    epochs: 1
    models: {student: {reinitialize: true, copy_from: {model: teacher, modules: fc}}}
    losses: {labels: {type: cross_entropy, input: student}}
    optimizer: {type: rmsprop, lr: 1e-3, eps: 1e-3}
)";

TEST_F(Gpu, TrainsScoresAndExportsAsTheCpuDoes) {
  configure(kEverything);
  succeeds("--output cpu --set device=cpu");
  EXPECT_THAT(succeeds(), HasSubstr("(gpu, fp32)"));
  EXPECT_THAT(differing(saved(18), saved(18, "model.student", "cpu"), "", 1e-4), IsEmpty());
  expect_weights_close_to("cpu");
  for (const char* event : {"baseline", "validate", "test"}) {
    const auto expected = records(event, "cpu");
    ASSERT_THAT(records(event), SizeIs(expected.size()));
    for (size_t index = 0; index < expected.size(); ++index) {
      EXPECT_NEAR(records(event)[index]["loss"], expected[index]["loss"], 1e-3) << expected[index];
    }
  }
  EXPECT_NEAR(evaluate("--run run --stage distil")["loss"], evaluate("--run cpu --stage distil")["loss"],
              1e-3);
  EXPECT_NEAR(evaluate("--run run")["loss"], records("test").rbegin()[1]["loss"], 1e-4);
  const Ending exported = retort("export --run run --to out");
  ASSERT_EQ(exported.status, 0) << exported.err;
  EXPECT_THAT(differing(read_weights_file("out/model.pt"), weights()), IsEmpty());
  EXPECT_EQ(retort("inspect --config exp.yaml --model student --stage distil").status, 0);
}

TEST_F(Gpu, AugmentsByteImagesAsTheCpuDoes) {
  write_samples("train.safetensors",
                {{"inputs", at::randint(256, {50, 1, 8, 8}, RandomKey(3).generator(), at::kByte)},
                 {"labels", at::arange(50).remainder(4)}});
  for (const char* mode : {"constant", "edge", "symmetric"}) {
    configure(
        fmt::format("datasets: {{train: {{limit: 30, transforms: [horizontal_flip, "
                    "{{type: random_crop, size: 8, padding: 3, padding_mode: {}}}]}}}}",
                    mode));
    succeeds("--overwrite --output cpu --set device=cpu");
    succeeds("--overwrite");
    expect_weights_close_to("cpu");
  }
}

TEST_F(Gpu, AugmentsAndMixesAsTheCpuDoes) {
  for (const std::string transforms : {"[horizontal_flip, random_erasing]", "[horizontal_flip, mixup]"}) {
    configure("datasets: {train: {transforms: " + transforms + "}}");
    succeeds("--overwrite --output cpu --set device=cpu");
    succeeds("--overwrite");
    expect_weights_close_to("cpu");
  }
}

TEST_F(Gpu, ResumesToTheSameBitsAndOnTheOtherDevice) {
  configure(std::string(kEverything) + "models: {student: {dropout: 0.2}}");
  succeeds("--output whole");
  succeeds("--resume-from whole/checkpoints/step-00000011");
  expect_same_run("whole", "run");

  configure(kEverything);
  succeeds("--overwrite --output cpu --set device=cpu");
  succeeds("--overwrite --resume-from cpu/checkpoints/step-00000011");
  expect_weights_close_to("cpu");
}

TEST_F(Gpu, FollowsFp32InReducedPrecision) {
  succeeds("--output cpu --set device=cpu --set stages.distil.epochs=6");
  for (const std::string amp : {"bf16", "fp16"}) {
    succeeds("--overwrite --set stages.distil.epochs=6 --set amp=" + amp);
    EXPECT_NEAR(records("validate").back()["loss"], records("validate", "cpu").back()["loss"], 0.2) << amp;
  }
}

TEST_F(Gpu, LaunchOfOneGivesWhatNoLaunchGives) {
  configure(kEverything);
  const std::string program = RETORT_BIN_DIR "/retort";
  const Ending ending =
      Process({program, "launch", "--nproc-per-node=1", "--config=exp.yaml", "--output=launched"}).wait();
  ASSERT_EQ(ending.status, 0) << ending.err;
  succeeds();
  expect_weights_close_to("launched");
}

TEST_F(Gpu, HostWaitsOnlyAtTheEndOfAStep) {
  if (at::hasCUDA()) {
    GTEST_SKIP() << "only the simulated GPU counts";
  }
  configure(kEverything);
  const auto stalls_in = [&](int steps, bool is_captured) {
    const int64_t before = gpu_stalls();
    succeeds(
        fmt::format("--overwrite --set amp=fp16 --set stages.anew=null --set stages.second.epochs=null "
                    "--set stages.second.steps={} --set cuda_graph={}",
                    steps, is_captured));
    return gpu_stalls() - before;
  };
  for (const bool is_captured : {false, true}) {
    const int64_t in_two_steps = stalls_in(2, is_captured);
    EXPECT_EQ(stalls_in(6, is_captured) - in_two_steps, 4);
  }
}

TEST_F(Gpu, LoaderThreadsChangeNothing) {
  configure(kEverything);
  succeeds("--output alone");
  // The simulated GPU would take the threads' kernels into its graph.
  succeeds(fmt::format("--set stages.distil.train.workers=2 --set cuda_graph={}", at::hasCUDA()));
  expect_same_run("alone", "run");
}

TEST_F(Gpu, AStoredTeacherGivesWhatALiveOneDoes) {
  configure("datasets: {train: {transforms: [horizontal_flip]}}\nstages: [{name: distil, epochs: 4}]");
  succeeds("--output live");
  EXPECT_THAT(succeeds("--set teacher_store=auto"),
              AllOf(HasSubstr("% hits,"), HasSubstr("the step is captured")));
  expect_weights_close_to("live");
  succeeds("--overwrite --set teacher_store.path=store");
  EXPECT_THAT(succeeds("--overwrite --set teacher_store.path=store"),
              HasSubstr("epoch 1  store of teacher: 100.0%"));
  expect_weights_close_to("live");
}

TEST_F(Gpu, OutOfMemorySuggestsSettingsThatFit) {
  if (at::hasCUDA()) {
    GTEST_SKIP() << "only the simulated GPU can be made small";
  }
  configure("stages: [{name: distil, grad_accum_step: 2, train: {batch_size: 24}, validate: false}]");
  limit_gpu_allocations(30'000);
  const Ending ending = train();
  EXPECT_EQ(ending.status, 1);
  EXPECT_THAT(ending.err,
              AllOf(HasSubstr("out of memory"), HasSubstr("`batch_size: 12` with `grad_accum_step: 4`")));
  const std::string smaller =
      "--overwrite --set stages.distil.train.batch_size=12 --set stages.distil.grad_accum_step=4";
  succeeds(smaller);
  EXPECT_THAT(train(smaller + " --set test.dataset=train --set test.batch_size=48").err,
              HasSubstr("out of memory while scoring on 'train'\n  try `batch_size: 24`"));
  limit_gpu_allocations(std::numeric_limits<int64_t>::max());
}

}  // namespace
}  // namespace retort::testing
