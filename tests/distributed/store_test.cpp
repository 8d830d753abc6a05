#include <csignal>

#include "tests/distributed/launching.h"
#include "tests/support/store_log.h"

namespace retort::testing {
namespace {

using SharedStore = Launching;

TEST_F(SharedStore, RanksReuseEachOthersRowsInMemory) {
  // Full shares leave no rank to look into the next epoch before the others have finished this one.
  configure(
      "datasets: {train: {limit: 48}}\nstages: [{name: distil, epochs: 1},"
      " {name: more, epochs: 2, losses: {soft: {type: kd, input: student, target: teacher}}}]");
  EXPECT_THAT(computed_by_epoch(launch(2)), ElementsAre(24, 0, 0));
  launch(2, "--output live --set teacher_store=off");
  expect_same_run("live", "run");
}

TEST_F(SharedStore, RunsThatWriteAtOnceAndAreKilledLeaveASoundStore) {
  configure(
      "datasets: {train: {transforms: [{type: random_crop, size: 8, padding: 4}]}}\n"
      "teacher_store: {path: store}\nstages: [{name: distil, epochs: 20, validate: false}]");
  {
    Words filling =
        split("env OMP_NUM_THREADS=1 _ store --config exp.yaml --set stages.distil.epochs=1e6", ' ');
    filling[2] = RETORT_BIN_DIR "/retort";
    Process first(filling);
    Process second(filling);
    const auto has_rows = [] {
      std::error_code ignored;
      return std::ranges::any_of(fs::directory_iterator("store", ignored), [&](const auto& entry) {
        return fs::exists(entry.path() / "keys", ignored) &&
               fs::file_size(entry.path() / "keys", ignored) > 999;
      });
    };
    while (!has_rows() && !first.has_ended()) {
      std::this_thread::yield();
    }
    for (Process* process : {&first, &second}) {
      process->send(SIGKILL);
      EXPECT_EQ(process->wait().status, 128 + SIGKILL);
    }
  }
  launch(2);
  EXPECT_EQ(computed_in_all(launch(2, "--overwrite")), 0);
  launch(2, "--output live --set teacher_store=off");
  expect_same_run("live", "run");
}

}  // namespace
}  // namespace retort::testing
