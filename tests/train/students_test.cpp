#include "tests/train/classroom.h"
#include "tests/train/in_process.h"
#include "weights/safetensors.h"

namespace retort::testing {
namespace {

using ::testing::ContainsRegex;

class Students : public InProcess {
 protected:
  // Trains each alone, into a folder of its name, and then all into `run`, whose ending is returned.
  Ending train_alone_and_together(const Classroom& room) const {
    for (const Pupil& pupil : room.pupils) {
      configure(room.with_only(pupil).yaml());
      train("--output " + pupil.name);
    }
    configure(room.yaml());
    return train();
  }

  static std::vector<Json> scores_of(const std::string& model, const std::string& run) {
    std::vector<Json> scores = records("validate", run);
    scores.append_range(records("test", run));
    std::erase_if(
        scores, [&](const Json& each) { return each["model"] != model && each["model"] != model + ".ema"; });
    for (Json& score : scores) {
      score.erase("step");  // Of the whole run, whose stages last as long as their slowest student.
      score.erase("epoch");
    }
    return scores;
  }

  static void expect_as_alone(const std::string& model) {
    SCOPED_TRACE(model);
    for (const auto& file : fs::directory_iterator(fs::path(model) / "weights")) {
      const std::string name = file.path().stem();
      if (name.starts_with(model)) {
        EXPECT_THAT(differing(weights(name), weights(name, model)), IsEmpty()) << name;
      }
    }
    EXPECT_THAT(scores_of(model, model), Not(IsEmpty()));
    EXPECT_EQ(scores_of(model, "run"), scores_of(model, model));
  }

  // Returns the log of the run of all.
  std::string expect_all_as_alone(const Classroom& room) const {
    const Ending ending = train_alone_and_together(room);
    EXPECT_EQ(ending.status, 0) << ending.err;
    for (const Pupil& pupil : room.pupils) {
      expect_as_alone(pupil.name);
    }
    return ending.err;
  }

  void expect_to_resume_from(int64_t step, int status = 0) const {
    SCOPED_TRACE(step);
    fs::remove_all("resumed");
    fs::copy("run", "resumed", fs::copy_options::recursive);
    fs::remove("resumed/summary.txt");
    for (const int64_t later : checkpoint_steps()) {
      if (later > step) {
        fs::remove_all(fmt::format("resumed/checkpoints/step-{:08}", later));
      }
    }
    const Ending ending = train("--output resumed");
    EXPECT_EQ(ending.status, status) << ending.err;
    EXPECT_THAT(ending.err, HasSubstr(fmt::format("at step {},", step)));
    expect_same_run("run", "resumed");
  }
};

TEST_F(Students, EachEndsAsAloneOnEveryPath) {
  for (const char* setting : {"optimize: true", "optimize: false", "amp: bf16"}) {
    SCOPED_TRACE(setting);
    const Classroom room{{kConvPupil, kMlpPupil, kHintPupil},
                         "grad_accum_step: 2, max_grad_norm: 0.5, scheduler: cosine",
                         fmt::format("ema: 0.9\ntest: val\n{}", setting)};
    EXPECT_THAT(expect_all_as_alone(room), HasSubstr("conv, mlp, hinted each train as they would alone"));
    EXPECT_EQ(evaluate("--run run --model hinted --stage distil")["loss"],
              evaluate("--run hinted --stage distil")["loss"]);
    for (const char* run : {"run", "conv", "mlp", "hinted"}) {
      fs::remove_all(run);
    }
  }
}

TEST_F(Students, ABatchThatIsBadForOneIsLearntByTheOther) {
  NamedTensors samples = read_safetensors("train.safetensors");
  samples["inputs"] = samples["inputs"].clone();
  samples["inputs"][20].mul_(1e21);  // Only a variance overflows.
  write_samples("train.safetensors", samples);
  Pupil plain = kMlpPupil;
  plain.losses = "plain: {type: cross_entropy, input: mlp, weight: 1e-5}";
  const std::string log = expect_all_as_alone(
      {{kConvPupil, plain}, "train: {shuffle: false}", "ema: 0.9\ncheckpoint: {every_steps: 1}"});
  EXPECT_THAT(log, AllOf(ContainsRegex("step 3: .* conv's update is left out"), Not(HasSubstr("mlp's"))));
  EXPECT_THAT(differing(saved(2, "model.conv"), saved(3, "model.conv")), IsEmpty());
  EXPECT_THAT(differing(saved(2, "model.mlp"), saved(3, "model.mlp")), Not(IsEmpty()));
}

TEST_F(Students, EachHasItsOwnLossScale) {
  Pupil loud = kMlpPupil;
  loud.losses = "loud: {type: cross_entropy, input: mlp, weight: 100}";
  expect_all_as_alone({{kConvPupil, loud}, "", "amp: fp16\nema: 0.9"});
  EXPECT_LT(saved(14, "learners.mlp.scaler").at("scale").item<double>(),
            saved(14, "learners.conv.scaler").at("scale").item<double>());
  expect_to_resume_from(7);
}

TEST_F(Students, PlateauWatchesItsOwnStudent) {
  Pupil stuck = kMlpPupil;
  stuck.optimizer = "type: sgd, lr: 1e-7, scheduler: {type: plateau, mode: max, patience: 0, eps: 0}";
  Pupil hinted = kHintPupil;
  hinted.optimizer += ", scheduler: {type: plateau, patience: 0}";
  expect_all_as_alone({{hinted, stuck}, "epochs: 4"});
  const Json rates = records("train").back()["lr"];
  EXPECT_LT(rates["mlp"], 1e-8);
  EXPECT_EQ(rates["hinted"], records("train").front()["lr"]["hinted"]);
}

TEST_F(Students, OneThatStallsStopsWhileTheOtherGoesOn) {
  Pupil stuck = kMlpPupil;
  stuck.optimizer = "type: sgd, lr: 1e-5";
  Classroom room{
      {stuck, kHintPupil}, "epochs: 4, early_stopping: 1, scheduler: cosine", "ema: 0.5\nlog_every: 5"};
  room.has_second_stage = true;
  EXPECT_THAT(expect_all_as_alone(room), HasSubstr("mlp stops early"));
  EXPECT_THAT(differing(saved(14, "model.mlp"), saved(28, "model.mlp")), IsEmpty());
  EXPECT_THAT(differing(saved(28, "model.mlp"), weights("mlp")), Not(IsEmpty()));
  EXPECT_FALSE(records("train")[3]["losses"].contains("mlp_soft"));
  for (const int64_t step : {7, 14, 21}) {
    expect_to_resume_from(step);
  }
}

TEST_F(Students, OneThatDivergesIsGivenUpAndFailsTheRunAtItsEnd) {
  Classroom room{{kWildPupil, kConvPupil}, "epochs: 5", "ema: 0.9\ntest: val"};
  room.has_second_stage = true;
  const Ending ending = train_alone_and_together(room);
  EXPECT_EQ(ending.status, 1);
  EXPECT_THAT(ending.err, AllOf(HasSubstr("wild in stage 'distil' diverged at step 26"),
                                HasSubstr("stage 'second' needs wild"), HasSubstr("has no result")));
  EXPECT_THAT(ending.out, ContainsRegex("\nwild .* diverged"));
  EXPECT_FALSE(fs::exists("run/weights/wild.safetensors"));
  expect_as_alone("conv");
  for (const auto& [together, alone] : std::views::zip(records("train"), records("train", "conv"))) {
    EXPECT_EQ(together["losses"]["conv_soft"], alone["losses"]["conv_soft"]);
  }
  for (const int64_t step : {14, 28, 35}) {
    expect_to_resume_from(step, 1);
  }
  const Ending again = train();
  EXPECT_EQ(again.status, 1);
  EXPECT_EQ(again.out, ending.out);
  EXPECT_THAT(retort("export --run run --model wild --to out").err, HasSubstr("wild diverged at step 26"));
}

TEST_F(Students, AStageOfACopyOfOneThatDivergedIsSkipped) {
  const std::string yaml = Classroom{{kWildPupil, kConvPupil}, "epochs: 5"}.yaml();
  configure(
      yaml +
      "  - {name: second, epochs: 1, models: {copy: {copy_from: wild}}, optimizer: {type: sgd, lr: 0.1},"
      " losses: {labels: {type: cross_entropy, input: copy}}}");
  for (int attempt = 0; attempt < 2; ++attempt) {
    const Ending ending = train("--set models.copy=mlp");
    EXPECT_EQ(ending.status, 1) << ending.err;
    EXPECT_THAT(ending.out, ContainsRegex("\ncopy .* diverged"));
  }
  EXPECT_THAT(differing(weights("conv"), saved(35, "model.conv")), IsEmpty());
  EXPECT_FALSE(fs::exists("run/weights/copy.safetensors"));
}

TEST_F(Students, TheRunEndsWithTheLastToDiverge) {
  configure(
      Classroom{{kWildPupil, {"mlp", "{type: mlp}", kMlpPupil.losses, kWildPupil.optimizer}}, "epochs: 9"}
          .yaml());
  const Ending ending = train();
  EXPECT_EQ(ending.status, 1);
  EXPECT_THAT(ending.err, HasSubstr("error: mlp in stage 'distil' diverged"));
  EXPECT_FALSE(fs::exists("run/summary.txt"));
}

TEST_F(Students, ATeacherWithLiveStatisticsRunsOnceForAll) {
  Classroom room{{kConvPupil, kMlpPupil}};
  room.teacher_settings = "live_statistics: true";
  expect_all_as_alone(room);
  EXPECT_THAT(differing(saved(0, "model.teacher"), weights("teacher")), Not(IsEmpty()));
  EXPECT_THAT(differing(weights("teacher"), weights("teacher", "conv")), IsEmpty());
}

TEST_F(Students, ThoseWithOneOptimizerOrLossTrainTogether) {
  configure(Classroom{{kConvPupil, kMlpPupil}}.yaml());
  for (const char* tie : {"optimizer={type:\tsgd,lr:\t0.1}", "losses.mlp_soft.target=conv"}) {
    EXPECT_THAT(retort(fmt::format("check --config exp.yaml --set stages.distil.{}", tie)).out,
                AllOf(HasSubstr("conv, mlp share a loss or an optimizer"), Not(HasSubstr("alone"))));
  }
}

TEST_F(Students, EachTakesUpTheLossScaleThatTheyOnceShared) {
  Pupil loud = kMlpPupil;
  loud.losses = "loud: {type: cross_entropy, input: mlp, weight: 100}";
  configure(Classroom{{kConvPupil, loud}, "", "amp: fp16\ncheckpoint: {every_steps: 1}"}.yaml());
  succeeds("--output tied --set stages.distil.losses.conv_soft.target=mlp");
  succeeds("--resume-from tied/checkpoints/step-00000012");
  const auto shared = saved(12, "scaler", "tied").at("scale").item<double>();
  EXPECT_LT(shared, 65536 / 4);
  EXPECT_EQ(saved(13, "learners.conv.scaler").at("scale").item<double>(), shared);
}

}  // namespace
}  // namespace retort::testing
