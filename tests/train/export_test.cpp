#include "tests/train/in_process.h"
#include "weights/weights_file.h"

namespace retort::testing {
namespace {

class Exports : public InProcess {
 protected:
  NamedTensors exported(const std::string& line) const {
    const Ending ending = retort("export --run run --to out --overwrite " + line);
    EXPECT_EQ(ending.status, 0) << ending.err;
    EXPECT_THAT(differing(read_weights_file("out/model.pt"), read_weights_file("out")), IsEmpty());
    return read_weights_file("out");
  }

  static NamedTensors mean_of(int64_t first, int64_t second) {
    NamedTensors mean = saved(first);
    for (const auto& [name, tensor] : saved(second)) {
      mean[name] = ((mean[name] + tensor) / 2.0).to(tensor.dtype());
    }
    mean.erase("features.0.bn.num_batches_tracked");
    mean.erase("features.1.bn.num_batches_tracked");
    return mean;
  }
};

TEST_F(Exports, StandAloneAndAreScoredAfresh) {
  succeeds("--set ema=0.5");
  EXPECT_THAT(differing(exported("--ema"), weights("student.ema")), IsEmpty());
  EXPECT_THAT(differing(exported("--best"), weights("student.best")), IsEmpty());
  EXPECT_THAT(differing(exported("--step 7"), saved(7)), IsEmpty());
  EXPECT_THAT(differing(exported("--model student"), weights()), IsEmpty());
  const Json last = records("validate").rbegin()[1];
  EXPECT_THAT(read_file("out/provenance.yaml"),
              AllOf(HasSubstr("step: 14"), HasSubstr(fmt::format("loss: {}", last["loss"].get<double>()))));
  EXPECT_EQ(read_file("out/scores.tsv"), read_file("run/scores.tsv"));
  EXPECT_EQ(retort("export --run run --to out").status, 2);
  EXPECT_EQ(retort("export --run run --to run --overwrite").status, 2);
  fs::remove_all("run");
  EXPECT_EQ(evaluate("--run out --dataset val")["top1"], last["top1"]);
  EXPECT_EQ(evaluate("--config exp.yaml --model student --set models.student.weights=out")["loss"],
            last["loss"]);
}

TEST_F(Exports, AverageTheLastOrTheBestByTheirRecords) {
  succeeds("--set stages.distil.epochs=5 --set stages.distil.validate.metric=loss");
  fs::last_write_time("run/checkpoints/step-00000007", fs::file_time_type::clock::now());
  const NamedTensors last = exported("--average 2");
  EXPECT_THAT(differing(last, mean_of(28, 35), "", 1e-6), Each(HasSubstr("num_batches_tracked")));
  EXPECT_EQ(last.at("features.0.bn.num_batches_tracked").scalar_type(), at::kLong);
  auto scores = records("validate");
  std::ranges::sort(scores, {}, [](const Json& score) { return score["loss"].get<double>(); });
  EXPECT_THAT(
      differing(exported("--average 2 --best"), mean_of(scores[0]["step"], scores[1]["step"]), "", 1e-6),
      Each(HasSubstr("num_batches_tracked")));

  EXPECT_THAT(retort("export --run run --to more --average 6").err, HasSubstr("does not hold the last 6"));
  fs::remove_all("run/checkpoints/step-00000028");
  EXPECT_THAT(retort("export --run run --to more --average 2").err, HasSubstr("keep_last: 2"));
  EXPECT_THAT(retort("export --run run --to more --ema").err, HasSubstr("no moving average"));
  EXPECT_FALSE(fs::exists("more"));
}

TEST_F(Exports, OfAStageHoldItsAdaptations) {
  configure(kTwoStages);
  succeeds();
  NamedTensors expected = saved(7);
  expected.merge(saved(7, "adaptations.student"));
  EXPECT_THAT(differing(exported("--stage distil"), expected), IsEmpty());
  EXPECT_THAT(read_file("out/design.yaml"), HasSubstr("+regressor"));
  EXPECT_THAT(differing(exported(""), weights()), IsEmpty());
  EXPECT_FALSE(fs::exists("out/design.yaml"));
}

TEST_F(Exports, ConvertGoesBothWays) {
  succeeds();
  ASSERT_EQ(retort("convert run/weights/student.safetensors a.pth").status, 0);
  ASSERT_EQ(retort("convert a.pth b.safetensors").status, 0);
  EXPECT_TRUE(read_file("b.safetensors") == read_file("run/weights/student.safetensors"));
  EXPECT_THAT(retort("convert a.pth b.safetensors").err, HasSubstr("already exists"));
  EXPECT_THAT(retort("inspect a.pth").out, ::testing::ContainsRegex("fc.weight +float32 +.4, 32. +128"));
}

TEST_F(Exports, RunsServeAsWeights) {
  succeeds("--set ema=0.5");
  for (const auto& [keys, expected] :
       std::map<std::string, NamedTensors>{{"", weights()},
                                           {"which: best", weights("student.best")},
                                           {"which: ema", weights("student.ema")},
                                           {"which: 7", saved(7)}}) {
    configure("models: {student: {weights: {path: run, " + keys + "}}}");
    succeeds("--output next --overwrite");
    EXPECT_THAT(differing(saved(0, "model.student", "next"), expected), IsEmpty()) << keys;
  }
  EXPECT_THAT(refused("--output other --set models.student.weights.which=8"),
              HasSubstr("it has steps 0, 7, 14"));
  fs::remove_all("run/checkpoints");
  EXPECT_EQ(evaluate("--run run")["loss"], records("validate").rbegin()[1]["loss"]);
}

TEST_F(Exports, NeverTakeWeightsThatHaveChanged) {
  make_teacher();
  configure("models: {teacher: {weights: teacher.safetensors}}");
  succeeds();
  fs::copy("teaching/weights/student.best.safetensors", "run/weights/student.safetensors",
           fs::copy_options::overwrite_existing);
  EXPECT_THAT(differing(exported(""), saved(14)), IsEmpty());
  EXPECT_THAT(retort("export --run run/checkpoints/step-00000007 --best --to other").err,
              HasSubstr("needs its run"));

  NamedTensors other = read_weights_file("teacher.safetensors");
  other.at("fc.bias") += 1;
  write_weights_file("teacher.safetensors", other);
  EXPECT_THAT(retort("eval --run run --model teacher").err, HasSubstr("not the weights that teacher had"));
  other.at("features.1.conv.weight")[7][5][2][2] = NAN;
  write_weights_file("teacher.safetensors", other);
  EXPECT_THAT(refused("--output next"), HasSubstr("NaN or infinity in features.1.conv.weight"));
}

TEST_F(Exports, ParentGivesArgumentsAndAveragedWeights) {
  succeeds("--set models.student.channels=[3,5] --set stages.distil.epochs=3");
  configure("parent: {experiment: run, average: 2}\nmodels: {student: null}");
  succeeds("--output child");
  EXPECT_THAT(differing(saved(0, "model.student", "child"), mean_of(14, 21), "", 1e-6),
              Each(HasSubstr("num_batches_tracked")));

  configure("parent: {experiment: run, models: {teacher: student}}\nmodels: {teacher: null}");
  succeeds("--output pupil");
  EXPECT_EQ(records("baseline", "pupil").front()["loss"], records("validate").back()["loss"]);

  configure("parent: {experiment: run, average: 2}\nmodels: {student: null}");
  fs::remove_all("run");
  succeeds("--output child --set stages.distil.epochs=3");
}

TEST_F(Exports, InspectAndListDescribe) {
  EXPECT_THAT(retort("inspect --config exp.yaml --model student").out,
              ::testing::ContainsRegex("features.1.conv +Conv2d +.N, 8, 4, 4. +288 +9216"));
  configure(kTwoStages);
  EXPECT_THAT(retort("inspect --config exp.yaml --model student --stage distil").out,
              HasSubstr("+regressor.seq.0"));
  EXPECT_THAT(retort("check --config exp.yaml").out, HasSubstr("first rate 0.01, peak 0.01"));
  succeeds();
  EXPECT_THAT(retort("inspect run").out, ::testing::ContainsRegex("step-00000021 +second +2 +student: top1"));
  EXPECT_THAT(retort("list losses kd").out, ::testing::ContainsRegex("temperature .* 1 "));
}

}  // namespace
}  // namespace retort::testing
