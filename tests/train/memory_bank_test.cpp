#include "tests/train/by_hand.h"
#include "tests/train/reruns.h"

namespace retort::testing {
namespace {

class MemoryBanks : public InProcess {
 protected:
  MemoryBanks() {
    configure(R"(checkpoint: {every_steps: 1}
models:
  teacher: {type: mlp, hidden: [12], weights: teacher.safetensors}
  student: {type: mlp, hidden: [6]}
stages:
  - name: distil
    losses:
      soft: {type: crd, input: student.fc@input, target: teacher.fc@input, features: 5, temperature: 0.5,
             momentum: 0.3, weight: 0.1}
)");
  }

  static NamedTensors banks(int64_t step, const std::string& run = "run") {
    return saved(step, "losses.soft.0.bank", run);
  }

  NamedTensors teacher = write_mlp("teacher.safetensors", 12);
};

TEST_F(MemoryBanks, MoveTheRowsOfTheStepsSamplesAlone) {
  succeeds("--set stages.distil.train.shuffle=false");
  const NamedTensors samples = read_safetensors("train.safetensors");
  const at::Tensor images = samples.at("inputs").slice(0, 8, 16);
  const auto unit = [](const at::Tensor& rows) { return rows / rows.square().sum(1, true).sqrt(); };
  NamedTensors expected = banks(1);
  for (const auto& [side, mlp] :
       {std::pair<std::string, NamedTensors>{"input", saved(1)}, {"target", teacher}}) {
    const at::Tensor embeddings =
        linear_layer(saved(1, "losses.soft.0"), side + "_embedding", mlp_features(mlp, images));
    const at::Tensor rows = (expected[side + "s"] = expected.at(side + "s").clone()).slice(0, 8, 16);
    rows.copy_(unit(0.3 * rows + 0.7 * unit(embeddings)));
  }
  expected["classes"] = at::where(at::arange(50) < 16, samples.at("labels"), -1);
  EXPECT_THAT(differing(banks(2), expected, "", 1e-6), IsEmpty());
}

// The last batch of an epoch has one sample, and leaves a process without any.
TEST_F(MemoryBanks, DoNotDependOnHowAStepIsSplit) {
  const std::string line = " --set datasets.train.limit=49 --set stages.distil.train.batch_size=";
  succeeds("--output one" + line + "8");
  succeeds("--output accumulated --set stages.distil.grad_accum_step=2" + line + "4");
  Ranks::launch(2, "--output two" + line + "4");
  for (const char* run : {"accumulated", "two"}) {
    Ranks::expect_close_runs("one", run);
    EXPECT_THAT(differing(banks(14, run), banks(14, "one"), "", 2e-5), IsEmpty()) << run;
  }
}

TEST_F(MemoryBanks, ResumeWithDrawnNegatives) {
  const std::string line = " --set stages.distil.losses.soft.negatives=7";
  succeeds(line);
  copy_as_of(9, "run", "resumed");
  succeeds("--output resumed" + line);
  expect_same_run("run", "resumed");
}

TEST_F(MemoryBanks, AreUntouchedByASkippedStep) {
  NamedTensors samples = read_safetensors("train.safetensors");
  samples["inputs"] = samples["inputs"].clone();
  samples["inputs"][35].mul_(1e30);
  write_samples("train.safetensors", samples);
  EXPECT_THAT(succeeds("--set stages.distil.train.shuffle=false --set models.student={type:\tconvnet}"),
              HasSubstr("step 5: "));
  EXPECT_THAT(differing(banks(4), banks(5)), IsEmpty());
  EXPECT_THAT(differing(banks(5), banks(6)), SizeIs(3));
}

TEST_F(MemoryBanks, AreUntouchedByValidationOnALargerSet) {
  const std::string line = " --set datasets.train.limit=16 --set stages.distil.losses.labels=null";
  EXPECT_THAT(succeeds(line), HasSubstr("best by the stage's loss"));
  EXPECT_GT(records("validate").back()["loss"], 0);
  EXPECT_EQ(records("validate").back()["samples"], 21);
  succeeds("--output unseen --set stages.distil.validate=false" + line);
  EXPECT_THAT(differing(banks(4), banks(4, "unseen")), IsEmpty());
}

}  // namespace
}  // namespace retort::testing
