#include "tests/support/tiny_transformer.h"
#include "tests/train/in_process.h"
#include "weights/safetensors.h"

namespace retort::testing {
namespace {

using Stages = InProcess;

TEST_F(Stages, RecordEveryTermAndScore) {
  const Ending ending = train();
  ASSERT_EQ(ending.status, 0) << ending.err;
  const auto steps = records("train");
  ASSERT_THAT(steps, SizeIs(14));
  EXPECT_EQ(steps[7]["epoch"], 2);
  EXPECT_EQ(steps[7]["step"], 8);
  EXPECT_EQ(steps[7]["lr"]["default"], 0.05);
  EXPECT_NEAR(steps[7]["loss"],
              steps[7]["losses"]["labels"].get<double>() + 0.1 * steps[7]["losses"]["soft"].get<double>(),
              1e-9);
  const auto scores = records("validate");
  ASSERT_THAT(scores, SizeIs(2));
  EXPECT_EQ(scores[1]["samples"], 21);
  EXPECT_LT(ending.err.find("teacher on val"), ending.err.find("step 1 "));
  EXPECT_THAT(ending.err, HasSubstr("teacher is frozen, in eval mode"));
  // 1*4*9 + 8 + 4*8*9 + 16 + 32*4 + 4 parameters, and 2 * (64*4*9 + 16*8*36 + 128) FLOPs.
  EXPECT_THAT(ending.out, ::testing::ContainsRegex("student +480 +14.1 k .*" +
                                                   fmt::format("{:.2f}", scores[1]["top1"].get<double>())));
}

TEST_F(Stages, FreezeStatisticsUntilALaterStageThawsThem) {
  configure(R"(stages:
  - {name: distil, models: {student: {frozen_modules: [features.0, instance(BatchNorm2d)]}}}
  - {name: thaw, epochs: 1, losses: {labels: {type: cross_entropy, input: student}}, optimizer: {type: sgd, lr: 0.1}}
)");
  succeeds();
  EXPECT_THAT(differing(saved(0), saved(14)), ElementsAre("fc.bias", "fc.weight", "features.1.conv.weight"));
  EXPECT_THAT(differing(saved(14), saved(21)), SizeIs(saved(21).size()));
}

TEST_F(Stages, LiveStatisticsAreAnOption) {
  succeeds("--set stages.distil.models.student={frozen_modules:\t[features.0],live_statistics:\ttrue}");
  EXPECT_THAT(differing(saved(0), saved(14), "features.0"),
              ElementsAre("features.0.bn.num_batches_tracked", "features.0.bn.running_mean",
                          "features.0.bn.running_var"));
}

TEST_F(Stages, TeacherGivesOneOutputInAnyBatchAndNeverChanges) {
  make_teacher();
  configure(R"(models: {teacher: {weights: teacher.safetensors}, copy: {type: convnet, channels: [6, 8]}}
stages:
  - {name: distil, losses: {watch: {type: cross_entropy, input: teacher}}, train: {batch_size: 5}}
  - name: second
    epochs: 1
    train: {dataset: train, batch_size: 50}
    models: {copy: {copy_from: teacher}}
    losses: {labels: {type: cross_entropy, input: student}, watch: {type: cross_entropy, input: teacher}}
)");
  succeeds();
  const auto steps = records("train");
  double sum = 0;
  for (int step = 10; step < 20; ++step) {
    sum += steps[step]["losses"]["watch"].get<double>();
  }
  const double alone = evaluate("--config exp.yaml --model teacher --dataset train")["loss"];
  EXPECT_NEAR(sum / 10, alone, 1e-5);
  EXPECT_NEAR(steps[20]["losses"]["watch"], alone, 1e-5);
  EXPECT_THAT(differing(weights("copy"), read_safetensors("teacher.safetensors")), IsEmpty());
  EXPECT_FALSE(fs::exists("run/weights/teacher.safetensors"));
}

TEST_F(Stages, HintStageTrainsTheAdaptationAndLeavesTheRest) {
  configure(kTwoStages);
  succeeds();
  EXPECT_THAT(differing(saved(0), saved(7), "features.1"), IsEmpty());
  EXPECT_THAT(differing(saved(0), saved(7), "fc"), IsEmpty());
  EXPECT_THAT(differing(saved(0), saved(7), "features.0"), SizeIs(6));
  EXPECT_THAT(differing(saved(0, "adaptations.student"), saved(7, "adaptations.student")), SizeIs(7));
  EXPECT_FALSE(records("validate").front().contains("top1"));
  EXPECT_FALSE(weights().contains("regressor.seq.0.weight"));
  EXPECT_NEAR(evaluate("--run run --stage distil")["loss"], records("validate").front()["loss"], 1e-6);
}

TEST_F(Stages, OneThatStopsShortOfTheOutputIsRankedByItsLossAtFixedWeights) {
  configure(R"(stages:
  - name: second
    epochs: 4
    train: {batch_size: 10}
    early_stopping: 1
    losses: {hint: {type: mse, input: student.features.1, target: teacher.features.1, weight: {type: linear, from: 0.1, to: 1, epochs: 4}}}
    optimizer: {type: sgd, lr: 0.1}
)");
  EXPECT_THAT(succeeds(), HasSubstr("best by the stage's loss"));
  EXPECT_TRUE(records("validate").back().contains("top1"));
  EXPECT_THAT(differing(weights("student.best"), saved(14 + 4 * 5)), IsEmpty());
}

TEST_F(Stages, ClosingTableIsOfTheResultAndNotOfADiscardedHead) {
  configure(R"(stages:
  - name: second
    epochs: 1
    models: {student: {sequential: [flatten, +head], adaptations: {head: {type: linear, out_features: 4}}}}
    losses: {labels: {type: cross_entropy, input: student}}
    optimizer: {type: sgd, lr: 0.1}
)");
  const Ending ending = train();
  EXPECT_THAT(ending.err, HasSubstr("the run's result is the plain student"));
  EXPECT_THAT(ending.out, Not(HasSubstr("best")));
  EXPECT_EQ(records("final").back()["loss"], records("validate")[1]["loss"]);
}

TEST_F(Stages, OverflowInOneOptimizerLeavesTheOthersWhole) {
  configure(R"(amp: fp16
checkpoint: {every_steps: 1}
models: {other: {type: mlp}}
stages:
  - name: distil
    epochs: 1
    losses: {soft: {target: other, weight: 1e-3}, labels: {weight: 1e-3}, loud: {type: cross_entropy, input: other, weight: 1e3}}
    optimizer: [{type: sgd, lr: 100, modules: student}, {type: sgd, lr: 1e-5, modules: other}]
)");
  EXPECT_THAT(succeeds(), HasSubstr("step 1: the gradients overflow fp16, so the update of some optimizers"));
  EXPECT_THAT(differing(saved(0), saved(1)), SizeIs(saved(0).size()));
  EXPECT_THAT(differing(saved(0, "model.other"), saved(1, "model.other")), IsEmpty());
}

TEST_F(Stages, SideBranchOnATeacherTrainsOnlyWithAGradient) {
  configure(R"(stages:
  - name: distil
    models: {teacher: {adaptations: {narrow: {type: conv2d, input: features.0, out_channels: 4, kernel_size: 1}}}}
    losses: {hint: {type: mse, input: student.features.0, target: teacher.narrow}}
)");
  EXPECT_THAT(refused(), AllOf(HasSubstr("teacher.narrow gets no gradient"), HasSubstr("detach: false")));
  succeeds("--set stages.distil.losses.hint.detach=false");
  EXPECT_THAT(differing(saved(0, "adaptations.teacher"), saved(14, "adaptations.teacher")), SizeIs(2));
  EXPECT_THAT(differing(saved(0, "model.teacher"), saved(14, "model.teacher")), IsEmpty());
}

TEST_F(Stages, RedesignThatStandsInForUntrainedModulesIsTheResult) {
  configure(R"(test: val
stages:
  - name: distil
    models: {student: {sequential: [features.0, +flat, +head], adaptations: {flat: flatten, head: {type: linear, out_features: 4}}}}
)");
  EXPECT_THAT(train().out, HasSubstr("student (redesigned)"));
  const Json last = records("validate").back();
  EXPECT_EQ(records("test").back()["loss"], last["loss"]);
  EXPECT_EQ(evaluate("--run run")["loss"], last["loss"]);
  fs::remove_all("run/checkpoints");
  ASSERT_EQ(retort("export --run run --to out").status, 0);
  EXPECT_EQ(evaluate("--run out --dataset val --batch-size 8")["loss"], last["loss"]);
  EXPECT_THAT(refused("--output next --set models.student.weights=run"), HasSubstr("head.weight"));
}

TEST_F(Stages, TeacherTrainsInAnEarlierStage) {
  configure(R"(models: {teacher: {weights: null}}
stages:
  - {name: distil, models: {teacher: {requires_grad: true}}, losses: {soft: null, labels: {input: teacher}}}
  - {name: second, epochs: 1, losses: {soft: {type: kd, input: student, target: teacher}}, optimizer: {type: sgd, lr: 0.1}}
)");
  succeeds();
  EXPECT_THAT(differing(saved(0), saved(14)), IsEmpty());
  EXPECT_THAT(differing(saved(0, "model.teacher"), saved(14, "model.teacher")), SizeIs(14));
  EXPECT_THAT(differing(saved(14, "model.teacher"), weights("teacher")), IsEmpty());
  EXPECT_THAT(refused("--output other --set stages.distil.models=null"), HasSubstr("requires_grad: true"));
}

TEST_F(Stages, InheritedOptimizerKeepsItsStateAndSchedule) {
  configure("stages: [{name: distil, epochs: 3, train: {shuffle: false}, scheduler: cosine}]");
  succeeds("--output whole");
  configure(R"(stages:
  - {name: distil, epochs: 1, train: {shuffle: false}, scheduler: cosine}
  - name: second
    epochs: 2
    losses: {labels: {type: cross_entropy, input: student}, soft: {type: kd, input: student, target: teacher, temperature: 2, weight: 0.1}}
)");
  succeeds();
  EXPECT_THAT(differing(weights(), weights("student", "whole")), IsEmpty());
  EXPECT_THAT(refused("--output other --set stages.second.models.student.frozen_modules=fc"),
              AllOf(HasSubstr("needs its own `optimizer`"), HasSubstr("student.fc.weight")));
}

TEST_F(Stages, ReinitializeDrawsTheSameOnBothPaths) {
  configure(R"(stages:
  - {name: again, steps: 1, models: {student: {reinitialize: true, frozen_modules: features}},
     losses: {labels: {type: cross_entropy, input: student}}, optimizer: {type: sgd, lr: 0.1}}
)");
  EXPECT_THAT(succeeds(), HasSubstr("never loaded or trained"));
  succeeds("--output plain --set optimize=false");
  EXPECT_THAT(differing(weights(), weights("student", "plain"), "features"), IsEmpty());
  EXPECT_THAT(differing(weights(), saved(0)), Contains("features.1.conv.weight"));
  EXPECT_EQ(weights().at("features.0.bn.num_batches_tracked").item<int64_t>(), 0);
}

TEST_F(Stages, FastPathEndsWhereThePlainOneDoes) {
  configure(kTwoStages);
  succeeds("--set stages.second.optimizer={type:\tsgd,lr:\t0.05}");
  succeeds("--set stages.second.optimizer={type:\tsgd,lr:\t0.05} --output plain --set optimize=false");
  EXPECT_THAT(differing(weights(), weights("student", "plain"), "", 1e-3), IsEmpty());
}

TEST_F(Stages, ReducedPrecisionLearns) {
  for (const std::string amp : {"bf16", "fp16"}) {
    succeeds(fmt::format("--output {0} --set amp={0} --set stages.distil.epochs=6", amp));
    const auto scores = records("validate", amp);
    // On 21 samples, the last bit of a sum moves any one epoch's score by several points.
    EXPECT_TRUE(std::ranges::any_of(scores, [](const Json& score) { return score["top1"] > 60; })) << amp;
    EXPECT_EQ(weights("student", amp).at("fc.weight").scalar_type(), at::kFloat);
  }
}

TEST_F(Stages, EarlyStoppingEndsOnlyItsStage) {
  configure(R"(stages:
  - {name: distil, epochs: 50, optimizer: {lr: 0}, models: {student: {frozen_modules: features}}, early_stopping: 2}
  - {name: second, epochs: 1, losses: {labels: {type: cross_entropy, input: student}}, optimizer: {type: sgd, lr: 0.1}}
)");
  succeeds("--set log_every=100");
  EXPECT_THAT(checkpoint_steps(), ElementsAre(0, 7, 14, 21, 28));
  EXPECT_EQ(records("train").front()["step"], 21);
}

TEST_F(Stages, NonFiniteLossStopsTheRunAndNamesTheTerm) {
  NamedTensors samples = read_safetensors("train.safetensors");
  write_samples("huge.safetensors",
                {{"inputs", samples.at("inputs") * 1e30}, {"labels", samples.at("labels")}});
  configure(R"(datasets: {huge: {type: tensors, path: huge.safetensors}}
stages:
  - name: second
    epochs: 100
    train: {dataset: huge, batch_size: 8}
    losses: {labels: {type: cross_entropy, input: student}, hint: {type: mse, input: student.features.1, target: teacher.features.1}}
)");
  const Ending ending = train();
  EXPECT_EQ(ending.status, 1);
  EXPECT_THAT(ending.err, AllOf(HasSubstr("diverged at step 39"), HasSubstr("the loss 'hint' is")));
  EXPECT_THAT(checkpoint_steps(), ElementsAre(0, 7, 14));
}

TEST_F(Stages, OneBadBatchChangesNothing) {
  NamedTensors samples = read_safetensors("train.safetensors");
  samples.at("inputs")[20].fill_(3e38);
  write_samples("train.safetensors", samples);
  configure(
      "ema: 0.5\ncheckpoint: {every_steps: 1}\nstages: [{name: distil, epochs: 1, train: {shuffle: false}}]");
  EXPECT_THAT(succeeds(), ::testing::ContainsRegex("step 3: .* left out"));
  for (const char* part : {"model.student", "ema.student", "optimizers.tensors"}) {
    EXPECT_THAT(differing(saved(2, part), saved(3, part)), IsEmpty());
    EXPECT_THAT(differing(saved(3, part), saved(4, part)), Not(IsEmpty()));
  }
}

class TokenStages : public InProcess {
 protected:
  TokenStages() {
    register_tiny_transformer(registry());
    write_tokens(0);
    folder.write("exp.yaml", R"(log_every: 1
datasets: {text: {type: tensors, path: text.safetensors}}
models:
  teacher: {type: tiny_transformer, width: 12, layers: 2, weights: random}
  student: {type: tiny_transformer, width: 8, layers: 1}
stages:
  - name: distil
    epochs: 3
    train: {dataset: text, batch_size: 8, shuffle: false}
    validate: text
    models: {student: {adaptations: {widen: {type: linear, input: layers.-1, out_features: 12}}}}
    losses:
      labels: {type: cross_entropy, input: student}
      soft: {type: kd, input: student, target: teacher, temperature: 2}
      hidden: {type: mse, input: student.widen, target: teacher.layers.-1}
    optimizer: {type: sgd, lr: 0.1, momentum: 0.9}
)");
  }

  // Eleven sequences of uneven length, whose labels are their own tokens.
  static void write_tokens(int64_t padding) {
    const at::Tensor tokens = at::arange(66).mul(5).remainder(7).view({11, 6});
    const at::Tensor mask = at::arange(6).lt(at::arange(11).mul(5).remainder(6).add(1).unsqueeze(1));
    const at::Tensor padded = tokens.masked_fill(mask.logical_not(), padding);
    write_samples("text.safetensors", {{"inputs", padded}, {"labels", padded}, {"mask", mask}});
  }
};

TEST_F(TokenStages, TiedMaskedTransformerLearns) {
  succeeds("--set stages.distil.epochs=30");
  EXPECT_LT(records("train").back()["losses"]["hidden"], records("train").front()["losses"]["hidden"]);
  EXPECT_GT(records("validate").back()["top1"], 90);
  EXPECT_TRUE(at::equal(weights().at("head.weight"), weights().at("embedding.weight")));
  EXPECT_THAT(saved(60, "optimizers.tensors"), Not(Contains(::testing::Key(HasSubstr("head.weight")))));
}

TEST_F(TokenStages, NeitherTheSplitOfAStepNorPaddingChangesTheResult) {
  succeeds();
  write_tokens(3);
  succeeds("--output split --set stages.distil.train.batch_size=2 --set stages.distil.grad_accum_step=4");
  EXPECT_THAT(differing(weights(), weights("student", "split"), "", 1e-5), IsEmpty());
  EXPECT_NEAR(records("train").back()["loss"], records("train", "split").back()["loss"], 1e-5);
  EXPECT_NEAR(records("validate").back()["loss"], records("validate", "split").back()["loss"], 1e-5);
}

}  // namespace
}  // namespace retort::testing
