#include <csignal>
#include <thread>

#include "core/random.h"
#include "core/text.h"
#include "tests/support/lab.h"

namespace retort::testing {
namespace {

using namespace std::chrono_literals;

class Interruption : public Lab {
 protected:
  Interruption() {
    configure(R"(ema: {decay: 0.9, warmup: true}
log_every: 2
checkpoint: {every_steps: 3, keep_last: 2}
test: val
datasets: {train: {transforms: [{type: random_crop, size: 8, padding: 1}, horizontal_flip]}}
models: {student: {dropout: 0.2}}
stages:
  - {name: distil, epochs: 8, grad_accum_step: 2, scheduler: one_cycle}
  - name: hint
    epochs: 4
    models: {student: {adaptations: {widen: {type: conv_reg, input: features.0, out_channels: 6, kernel_size: 1}}}}
    losses:
      labels: {type: cross_entropy, input: student}
      hint: {type: mse, input: student.widen, target: teacher.features.0}
    optimizer: {type: adamw, lr: 0.01}
)");
  }

  static void wait_until(const Process& process, const std::function<bool()>& holds) {
    while (!holds() && !process.has_ended()) {
      std::this_thread::sleep_for(200us);
    }
  }

  static bool is_training() {
    return fs::exists("run/metrics.jsonl") && fs::file_size("run/metrics.jsonl") > 2000;
  }
};

// RETORT_KILLS=100 makes it the long version.
TEST_F(Interruption, KillsAtRandomMomentsChangeNoBit) {
  const char* wanted = std::getenv("RETORT_KILLS");
  const int64_t kills = parse_integer(wanted != nullptr ? wanted : "").value_or(8);
  succeeds("--output whole");
  const auto span = fs::last_write_time("whole/summary.txt") - fs::last_write_time("whole/run.lock");
  RandomStream random{RandomKey(1)};
  for (int64_t killed = 0; killed < kills;) {
    fs::remove_all("run");
    for (int status = -1; status != 0;) {
      fs::remove("run/run.lock");  // It comes back once the program has started up.
      Process process(train_command(""));
      wait_until(process, [] { return fs::exists("run/run.lock"); });
      if (killed < kills) {
        std::this_thread::sleep_for(span * random.uniform() / 2);
        process.send(SIGKILL);
      }
      const Ending ending = process.wait();
      status = ending.status;
      ASSERT_TRUE(status == 0 || status == 128 + SIGKILL) << ending.err;
      EXPECT_THAT(ending.err, Not(HasSubstr("damaged")));
      killed += status == 0 ? 0 : 1;
    }
    expect_same_run("whole", "run");
    EXPECT_EQ(checkpoint_steps(), checkpoint_steps("whole"));
  }
}

TEST_F(Interruption, SignalsSaveAndStopWhileNoOtherRunGetsIn) {
  const std::string endless =
      "--set stages.hint.epochs=100000 --set checkpoint.every_steps=null --set log_every=1";
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1}) {
    const uintmax_t size = fs::exists("run/train.log") ? fs::file_size("run/train.log") : 0;
    Process process(train_command(endless));
    wait_until(process, [&] { return is_training() && fs::file_size("run/train.log") > size + 2000; });
    if (signal == SIGUSR1) {
      EXPECT_THAT(refused(endless + " --overwrite"), HasSubstr("another run is using"));
    }
    process.send(signal);
    process.send(signal);
    EXPECT_EQ(process.wait().status, 128 + signal);
    const auto steps = records("train");
    EXPECT_EQ(checkpoint_steps().back(), steps.back()["step"]);
    EXPECT_EQ(steps.size(), steps.back()["step"]);
  }
}

TEST_F(Interruption, FailedWriteIsAClearErrorAndHarmsNothing) {
  configure(
      "log_every: 100\nmodels: {student: {hidden: [600]}}\nstages: [{name: distil, optimizer: {type: "
      "adam}}]");
  succeeds("--output whole");
  // The first checkpoint fits in 200 kB, and those with the optimizer's state do not.
  Words limited{"bash", "-c", R"(ulimit -f 200; exec "$@")", "bash"};
  std::ranges::copy(train_command(""), std::back_inserter(limited));
  const Ending ending = Process(limited).wait();
  EXPECT_EQ(ending.status, 1);
  EXPECT_THAT(ending.err,
              AllOf(HasSubstr("cannot write"), HasSubstr("step-00000007"), HasSubstr("File too large")));
  EXPECT_EQ(std::distance(fs::directory_iterator("run/checkpoints"), {}), 1);
  succeeds();
  expect_same_run("whole", "run");

  ASSERT_EQ(retort("export --run run --to out --step 7").status, 0);
  const std::string earlier = read_file("out/model.pt");
  EXPECT_EQ(Process({"bash", "-c",
                     "ulimit -f 20; exec " RETORT_BIN_DIR "/retort export --run run --to out --overwrite"})
                .wait()
                .status,
            1);
  EXPECT_TRUE(read_file("out/model.pt") == earlier && fs::exists("out/provenance.yaml"));
}

}  // namespace
}  // namespace retort::testing
