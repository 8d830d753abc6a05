#include "core/text.h"
#include "tests/support/store_log.h"
#include "tests/train/in_process.h"

namespace retort::testing {
namespace {

using ::testing::ContainsRegex;

constexpr const char* kGrid = R"(test: val
sweep:
  stages.distil.losses.soft.temperature: [1, 4]
  models.student.type: [convnet, mlp]
)";

class Sweeping : public InProcess {
 protected:
  static std::vector<std::map<std::string, std::string>> comparison() {
    const Words lines = split(read_file("run/comparison.tsv"), '\n');
    std::vector<std::map<std::string, std::string>> rows;
    for (size_t line = 1; line + 1 < lines.size(); ++line) {
      auto& row = rows.emplace_back();
      for (const auto& [column, cell] : std::views::zip(split(lines[0], '\t'), split(lines[line], '\t'))) {
        row[column] = cell;
      }
    }
    return rows;
  }

  static std::string store_of(const std::string& variant) {
    return one_line(*load_config("run/" + variant + "/config.yaml").find("teacher_store"));
  }

  std::string mistake_in(const std::string& sweep, const std::string& line = "") const {
    configure("sweep: " + sweep);
    const std::string log = refused(line);
    EXPECT_FALSE(fs::exists("run"));
    EXPECT_EQ(retort("check --config exp.yaml " + line).status, 2);
    return log;
  }
};

TEST_F(Sweeping, EachVariantIsTheRunThatItsValuesGiveAlone) {
  configure(kGrid);
  const Ending ending = train("--set seed=3");
  ASSERT_EQ(ending.status, 0) << ending.err;
  const auto rows = comparison();
  ASSERT_THAT(rows, SizeIs(4));
  EXPECT_EQ(rows[1].at("folder"), "temperature=1_student.type=mlp");
  double best = 0;
  for (const auto& row : rows) {
    succeeds(
        fmt::format("--overwrite --output alone --set sweep=null --set seed=3 --set models.student.type={} "
                    "--set stages.distil.losses.soft.temperature={}",
                    row.at("student.type"), row.at("temperature")));
    const std::string variant = "run/" + row.at("folder");
    expect_same_run("alone", variant);
    EXPECT_EQ(parse_number(row.at("test")), records("test", "alone").back()["top1"].get<double>());
    EXPECT_EQ(parse_number(row.at("best")), evaluate("--best --run " + variant)["top1"].get<double>());
    EXPECT_THAT(split(read_file(variant + "/train.log"), '\n'), Contains(HasSubstr("variant")).Times(1));
    best = std::max(best, *parse_number(row.at("best")));
  }
  EXPECT_THAT(ending.out, AllOf(ContainsRegex("\n4 +mlp +student .* top1"),
                                ContainsRegex(fmt::format("best by validation: .* top1 {:.2f}", best))));
  EXPECT_EQ(retort("export --to out --run run/" + rows[0].at("folder")).status, 0);
}

TEST_F(Sweeping, FinishedVariantsAreKeptUntilOverwritten) {
  configure("sweep: {seed: [1, 2]}");
  const std::string table = train().out;
  const Ending again = train();
  EXPECT_EQ(again.out, table);
  EXPECT_THAT(again.err, Not(HasSubstr("samples/s")));

  const std::string log = read_file("run/seed=2/train.log");
  succeeds("--set sweep.seed=[0,2]");
  EXPECT_EQ(read_file("run/seed=2/train.log"), log);
  EXPECT_EQ(comparison().front().at("seed"), "0");

  const std::string changed = "--set sweep.seed=[5,2] --set stages.distil.optimizer.lr=0.01";
  EXPECT_THAT(refused(changed), AllOf(HasSubstr("in variant seed=2"), HasSubstr("was '0.05'")));
  EXPECT_FALSE(fs::exists("run/seed=5"));
  EXPECT_THAT(refused(changed + " --overwrite --set models.student.weights=run/seed=2"),
              HasSubstr("would delete"));
  succeeds(changed + " --overwrite");
  EXPECT_EQ(records("train", "run/seed=2").front()["lr"]["default"], 0.01);
  EXPECT_TRUE(fs::exists("run/seed=1/summary.txt"));
}

TEST_F(Sweeping, AVariantThatDivergesLeavesTheOthers) {
  configure("models: {student: {type: mlp}}\nsweep: {stages.distil.optimizer.lr: [1e30, 0.01]}");
  for (int attempt = 0; attempt < 2; ++attempt) {
    const Ending ending = train();
    EXPECT_EQ(ending.status, 1);
    EXPECT_THAT(ending.out, AllOf(ContainsRegex("\n1e30 .* diverged"), ContainsRegex("\n0.01 .* top1")));
    EXPECT_THAT(ending.err, HasSubstr("lr=1e30: stage 'distil' diverged"));
    EXPECT_EQ(comparison().front().at("status"), "diverged");
  }
  succeeds("--output alone --set sweep=null --set stages.distil.optimizer.lr=0.01");
  expect_same_run("alone", "run/lr=0.01");
}

TEST_F(Sweeping, ValuesMayBeMapsListsAndNull) {
  configure(R"(sweep:
  stages.distil.optimizer.lr: [0.02]
  stages.distil.optimizer: [{type: adam}, {momentum: 0.5}]
  models.student.channels: [[4], null]
  stages.distil.name: ["-a"]
)");
  succeeds("--set stages.distil.epochs=1");
  const auto rows = comparison();
  ASSERT_THAT(rows, SizeIs(4));
  EXPECT_EQ(rows[0].at("name"), "'-a");
  EXPECT_EQ(rows[0].at("optimizer"), "{type: adam}");
  EXPECT_NE(rows[0].at("parameters"), rows[1].at("parameters"));
  EXPECT_THAT(read_file("run/" + rows[0].at("folder") + "/config.yaml"), HasSubstr("{type: adam, lr: 0.02}"));
}

TEST_F(Sweeping, VariantsShareAStoreUnlessTheUserDecides) {
  configure("sweep: {teacher_store: [auto, off, {max_gb: 2}, {path: own}]}");
  succeeds();
  const auto rows = comparison();
  for (const size_t row : {0, 2}) {
    EXPECT_THAT(read_file("run/" + rows[row].at("folder") + "/train.log"),
                HasSubstr("stored in 'run/teacher_store.temporary'"));
  }
  EXPECT_EQ(store_of(rows[1].at("folder")), "off");
  EXPECT_THAT(store_of(rows[2].at("folder")), "{max_gb: 2}") << "a repeat must not write into the sweep";
  EXPECT_THAT(store_of(rows[3].at("folder")), HasSubstr("own}"));
  EXPECT_FALSE(fs::exists("run/teacher_store.temporary"));
}

TEST_F(Sweeping, OnlyTheFirstVariantRunsTheTeacher) {
  configure("sweep: {stages.distil.optimizer.lr: [0.1, 0.01]}");
  succeeds();
  EXPECT_EQ(computed_in_all(read_file("run/lr=0.1/train.log")), 50);
  EXPECT_EQ(computed_in_all(read_file("run/lr=0.01/train.log")), 0);
  EXPECT_THAT(succeeds("--overwrite --set optimize=false"), Not(HasSubstr("is stored")));
}

TEST_F(Sweeping, EveryVariantCanForkOneCheckpoint) {
  succeeds("--output source");
  EXPECT_THAT(refused("--output source --overwrite --set sweep.seed=[1,2]"), HasSubstr("holds a single run"));
  succeeds("--resume-from source/checkpoints/step-00000007 --set sweep.stages.distil.optimizer.lr=[0.05,0]");
  expect_same_run("source", "run/lr=0.05");
  EXPECT_THAT(differing(weights("student", "run/lr=0"), saved(7, "model.student", "source"), "fc"),
              IsEmpty());
}

TEST_F(Sweeping, MistakesAreFoundInEveryVariantBeforeAnyTrains) {
  EXPECT_THAT(mistake_in("{seed: [0, 1], models.student.type: [mlp, convent]}"),
              AllOf(HasSubstr("in variant seed=0_student.type=convent and 1 more"), HasSubstr("exp.yaml:2:"),
                    HasSubstr("did you mean 'convnet'")));
  EXPECT_THAT(mistake_in("{stages.distil.losses.soft.input: [student, student.none]}"),
              HasSubstr("no module"));
  EXPECT_THAT(mistake_in("{stages.distill.epochs: [1]}"), HasSubstr("did you mean 'distil'"));
  EXPECT_THAT(mistake_in("{sead: [1]}"), HasSubstr("did you mean 'seed'"));
  EXPECT_THAT(mistake_in("[seed]"), HasSubstr("expected a map"));
  EXPECT_THAT(mistake_in("{seed: []}"), HasSubstr("empty"));
  EXPECT_THAT(mistake_in("{seed: [1, 1]}"), HasSubstr("listed twice"));
  EXPECT_THAT(mistake_in("{seed: null}"), HasSubstr("no values"));
  EXPECT_THAT(mistake_in("{a..b: [1]}"), HasSubstr("dotted path"));
  EXPECT_THAT(mistake_in("{output: [a, b]}"), HasSubstr("cannot vary"));
  EXPECT_THAT(mistake_in("{seed: [1, 2]}", "--set seed=2"), HasSubstr("--set sweep.seed=[...]"));
  EXPECT_THAT(mistake_in("{a: &six [1, 2, 3, 4, 5, 6], b: *six, c: *six, d: *six}"),
              HasSubstr("1296 variants"));
}

TEST_F(Sweeping, CheckPrintsEachPlan) {
  configure(kGrid);
  EXPECT_THAT(retort("check --config exp.yaml").out,
              AllOf(HasSubstr("temperature 1"), HasSubstr("temperature 4"), HasSubstr("has 4 variants")));
  EXPECT_THAT(retort("check --config exp.yaml --set sweep.models.student.type=null").out,
              HasSubstr("has 2 variants"));
}

}  // namespace
}  // namespace retort::testing
