#include "tests/support/store_log.h"
#include "tests/train/reruns.h"

namespace retort::testing {
namespace {

// The student learns from labels for 7 steps. `near` makes 3 steps an epoch, and `far` 5.
constexpr const char* kSource = R"(
datasets:
  near: {type: tensors, path: val.safetensors, labels: false}
  far: {type: tensors, path: train.safetensors, labels: false, limit: 33, transforms: [{type: horizontal_flip, p: 1}]}
models:
  teacher: {channels: [4, 8], dropout: 0, weights: null}
  anchor: {type: convnet, channels: [4, 8]}
x-guesses: &guesses {type: kd, input: student, target: teacher}
x-pull: &pull {type: parameter_distance, input: student, target: anchor}
x-other: &other {type: kd, input: student(unlabelled), target: teacher(unlabelled)}
x-follow: &follow {teacher: {copy_from: student}}
x-both: &both {teacher: {copy_from: student}, anchor: {copy_from: student}}
x-once: &once {teacher: {copy_from: student}, anchor: {copy_from: {model: student, once: true}}}
x-sgd: &sgd {type: sgd, lr: 0.05, momentum: 0.9}
stages:
  - {name: distil, epochs: 1, losses: {soft: null}}
)";

constexpr const char* kGradual = R"(
  - name: adapt
    repeat: [near, far, near]
    epochs: 2
    models: *once
    losses: {guesses: *guesses, pull: {<<: *pull, weight: {type: linear, from: 1, to: 3, rounds: 2}}}
    optimizer: *sgd
    scheduler: {type: cosine, interval: step}
)";

class Rounds : public InProcess {
 protected:
  void add_stages(const std::string& stages) const { configure(kSource + stages); }

  void expect_same(const std::string& repeated, const std::string& spelt_out) const {
    add_stages(spelt_out);
    succeeds("--output spelt");
    add_stages(repeated);
    succeeds();
    expect_same_run("spelt", "run");
  }

  // Returns the log of the run whose store is in memory.
  std::string expect_store_changes_no_bit() const {
    succeeds("--output live --set teacher_store=off");
    std::string log = succeeds();
    expect_same_run("live", "run");
    // These leave the outputs of other teachers, and of the same, on the same inputs.
    for (const std::string line : {"--set stages.adapt.optimizer.lr=0.01", "", ""}) {
      succeeds("--output disk --overwrite --set teacher_store.path=store " + line);
      if (line.empty()) {
        expect_same_run("live", "disk");
      }
    }
    return log;
  }
};

TEST_F(Rounds, OfAListKeepTheBatchSizeAndFollowTheirSchedule) {
  expect_same(kGradual, R"(
  - &first
    name: adapt-1
    epochs: 2
    train: {dataset: near, batch_size: 8}
    models: *both
    losses: {guesses: *guesses, pull: {<<: *pull, weight: 1}}
    optimizer: *sgd
    scheduler: {type: cosine, interval: step}
  - {<<: *first, name: adapt-2, train: {dataset: far, batch_size: 8}, models: *follow,
     losses: {guesses: *guesses, pull: {<<: *pull, weight: 2}}}
  - {<<: *first, name: adapt-3, models: *follow, losses: {guesses: *guesses, pull: {<<: *pull, weight: 3}}}
)");
  EXPECT_THAT(records("train"), SizeIs(7 + 6 + 10 + 6));
}

TEST_F(Rounds, OfANumberEachStartFromOtherFreshWeights) {
  const std::string body =
      "steps: 2, losses: {guesses: *guesses}, optimizer: *sgd, "
      "models: {teacher: {copy_from: student}, student: {reinitialize: true}}";
  expect_same(fmt::format("  - {{name: born, repeat: 2, {}}}", body),
              fmt::format("  - {{name: born-1, {0}}}\n  - {{name: born-2, {0}}}", body));
  EXPECT_THAT(differing(saved(9), saved(11, "model.teacher")), IsEmpty());
  succeeds("--output still --set stages.born.optimizer.lr=0");
  EXPECT_THAT(differing(saved(9, "model.student", "still"), saved(11, "model.student", "still")),
              Contains("fc.weight"));
}

TEST_F(Rounds, CanKeepTheOptimizerAndItsSchedule) {
  expect_same(R"(
  - {name: adapt, repeat: {times: 2, keep_optimizer: true}, steps: 2, models: *follow,
     losses: {guesses: *guesses}, optimizer: *sgd, scheduler: {type: cosine, interval: step}}
)",
              R"(
  - {name: adapt-1, steps: 2, models: *follow, losses: {guesses: *guesses}, optimizer: *sgd,
     scheduler: {type: cosine, interval: step}}
  - {name: adapt-2, steps: 2, models: *follow, losses: {guesses: *guesses}}
)");
  // The third of four steps is half-way down the cosine.
  EXPECT_NEAR(records("train")[7 + 2]["lr"]["default"], 0.025, 1e-9);
}

TEST_F(Rounds, OfUnlabelledSetsKeepTheLabelledOneAndHandOnTheLast) {
  const std::string body =
      "epochs: 1, models: *follow, optimizer: *sgd, "
      "losses: {other: *other, labels: {type: cross_entropy, input: student}}";
  expect_same(fmt::format(R"(
  - {{name: adapt, repeat: {{unlabelled: [near, far]}}, train: {{batch_size: 10}}, {0}}}
  - {{name: last, {0}}})",
                          body),
              fmt::format(R"(
  - {{name: adapt-1, train: {{dataset: train, unlabelled: near, batch_size: 10}}, {0}}}
  - {{name: adapt-2, train: {{dataset: train, unlabelled: far, batch_size: 10}}, {0}}}
  - {{name: last, train: {{dataset: train, unlabelled: far, batch_size: 10}}, {0}}})",
                          body));
}

TEST_F(Rounds, ResumeWithTheirOwnTeacherAndTheFirstAnchor) {
  add_stages(std::string(kGradual) + "checkpoint: {every_steps: 9}");
  succeeds();
  // The rounds end at steps 13, 23 and 29.
  for (const int64_t step : {7, 9, 13, 18}) {
    copy_as_of(step, "run", "resumed");
    EXPECT_THAT(succeeds("--output resumed"), HasSubstr(fmt::format("at step {},", step)));
    expect_same_run("run", "resumed");
    EXPECT_THAT(differing(saved(23, "model.teacher", "resumed"), saved(13)), IsEmpty());
    EXPECT_THAT(differing(saved(29, "model.anchor", "resumed"), saved(7)), IsEmpty());
  }
}

TEST_F(Rounds, AreRepeatedByTheSavedConfig) {
  add_stages(kGradual);
  succeeds();
  succeeds("--config run/config.yaml --output again");
  expect_same_run("run", "again");
}

TEST_F(Rounds, NeverGetAnEarlierTeachersOutputsFromTheStore) {
  add_stages(kGradual);
  EXPECT_THAT(computed_by_epoch(expect_store_changes_no_bit()), ElementsAre(21, 0, 33, 0, 21, 0));
}

TEST_F(Rounds, StoreKeepsLabelledAndUnlabelledOutputsApart) {
  add_stages(R"(
  - {name: adapt, repeat: {unlabelled: [near, far]}, epochs: 2, models: *follow, optimizer: *sgd,
     losses: {guesses: *guesses, other: *other}}
)");
  expect_store_changes_no_bit();
}

TEST_F(Rounds, ReportEachMistakeOnce) {
  add_stages("  - {name: adapt, repeat: 3, epochs: 1, models: *follow, losses: {guesses: *guesses}}");
  for (const auto& [change, message] : std::map<std::string, std::string>{
           {"max_grad_nrom=1", "unknown key 'max_grad_nrom'"},
           {"losses.guesses.target=teacher.fx", "no module 'fx'"},
           {"losses.guesses.temperature=0", "above 0"},
           {"repeat=[near,faar]", "no dataset 'faar'"},
           {"repeat=0", "at least 1"},
           {"repeat=201", "at most 200 rounds"},
           {"repeat={times:\t2,datasets:\t[near]}", "either a number of times"},
           {"repeat={datasets:\t[near],unlabelled:\t[near,far]}", "equally long"}}) {
    const std::string log = refused("--set stages.adapt." + change);
    EXPECT_THAT(log, HasSubstr(message));
    EXPECT_EQ(log.find(message), log.rfind(message)) << log;
  }
}

}  // namespace
}  // namespace retort::testing
