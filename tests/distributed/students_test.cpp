#include <csignal>

#include "tests/distributed/launching.h"
#include "tests/train/classroom.h"

namespace retort::testing {
namespace {

class ManyAtOnce : public Launching {};

TEST_F(ManyAtOnce, StudentsEndAsAloneOnSeveralProcesses) {
  const Classroom room{{kWildPupil, kConvPupil, kMlpPupil}, "epochs: 3", "ema: 0.9\ntest: val"};
  configure(room.with_only(kConvPupil).yaml());
  launch(3, "--output alone");
  configure(room.yaml());
  EXPECT_THAT(launch(3, "", 1), HasSubstr("the run goes on without wild"));
  for (const char* name : {"conv", "conv.best", "conv.ema"}) {
    EXPECT_THAT(differing(weights(name), weights(name, "alone")), IsEmpty()) << name;
  }
}

TEST_F(ManyAtOnce, ASweepGoesOnAfterAVariantDiverges) {
  configure("models: {student: {type: mlp}}\nsweep: {stages.distil.optimizer.lr: [1e30, 0.01]}");
  const Ending ending = Process(launch_command(2, "--profile")).wait();
  EXPECT_EQ(ending.status, 1) << ending.err;
  EXPECT_THAT(ending.out, AllOf(HasSubstr("diverged"), ::testing::ContainsRegex("reduction +[0-9.]*[1-9]")));
  launch(2, "--output alone --set sweep=null --set stages.distil.optimizer.lr=0.01");
  expect_same_run("alone", "run/lr=0.01");
}

TEST_F(ManyAtOnce, AStoppedSweepResumesWithNothingOldLeft) {
  configure("stages: [{name: distil, epochs: 30}]\nsweep: {seed: [1, 2, 3]}");
  succeeds("--output whole");
  fs::copy("whole", "run", fs::copy_options::recursive);
  fs::remove_all("run/seed=2");
  Process process(train_command("--overwrite"));
  while (!fs::exists("run/seed=2/checkpoints/step-00000007") && !process.has_ended()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  process.send(SIGTERM);
  const Ending stopped = process.wait();
  EXPECT_EQ(stopped.status, 128 + SIGTERM);
  EXPECT_THAT(stopped.err, HasSubstr("1 of 3 variants are done"));
  EXPECT_FALSE(fs::exists("run/seed=3/summary.txt"));
  EXPECT_FALSE(fs::exists("run/comparison.tsv"));

  EXPECT_THAT(succeeds(), HasSubstr("resuming 'run/seed=2'"));
  EXPECT_EQ(read_file("run/comparison.tsv"), read_file("whole/comparison.tsv"));
  expect_same_run("whole/seed=2", "run/seed=2");
}

}  // namespace
}  // namespace retort::testing
