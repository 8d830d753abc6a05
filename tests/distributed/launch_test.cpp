#include <csignal>

#include "distributed/placement.h"
#include "distributed/sockets.h"
#include "distributed/store.h"
#include "tests/distributed/launching.h"
#include "tests/support/scoped_variable.h"

namespace retort::testing {
namespace {

using namespace std::chrono_literals;

constexpr const char* kEndless = "--set stages.distil.epochs=100000 ";

class Launch : public Launching {
 protected:
  Launch() { configure("ema: 0.9\ncheckpoint: {keep_last: 2}\nmodels: {student: {dropout: 0.2}}"); }

  // The launcher's processes by rank, once they are training.
  static std::vector<pid_t> ranks_of(const Process& launcher) {
    const auto size = [] { return fs::exists("run/train.log") ? fs::file_size("run/train.log") : 0; };
    for (const auto start = size(); size() < start + 3000 && !launcher.has_ended();) {
      std::this_thread::sleep_for(1ms);
    }
    std::ifstream children(fmt::format("/proc/{0}/task/{0}/children", launcher.id()));
    return {std::istream_iterator<pid_t>(children), {}};
  }

  static bool is_running(pid_t process) {
    std::ifstream file(fmt::format("/proc/{}/stat", process));
    std::string line;
    return std::getline(file, line) && line[line.rfind(')') + 2] != 'Z';
  }

  static int64_t free_port() {
    const Listener listener = listen_on_loopback(0);
    ::close(listener.descriptor);
    return listener.port;
  }

  // As a cluster's scheduler would start it, with no launcher.
  static Words rank_of_two(int rank, int64_t port, const std::string& line) {
    return with_variables(
        fmt::format(
            "RANK={0} LOCAL_RANK={0} WORLD_SIZE=2 LOCAL_WORLD_SIZE=2 MASTER_ADDR=127.0.0.1 MASTER_PORT={1}",
            rank, port),
        line);
  }

  // As torchrun starts it, whose agent serves the store.
  static Words rank_under_agent(int rank, int64_t port, const std::string& line = "", int restarts = 0) {
    Words words = rank_of_two(rank, port, line);
    words.insert(words.begin() + 1, {"TORCHELASTIC_USE_AGENT_STORE=True",
                                     fmt::format("TORCHELASTIC_RESTART_COUNT={}", restarts)});
    return words;
  }
};

TEST_F(Launch, ListensOnLoopbackAndStopsAllOnASignalToAny) {
  for (const int target : {2, 0, -1}) {
    Process launcher(launch_command(3, std::string(kEndless) + "--max-restarts 1"));
    std::vector<pid_t> processes = ranks_of(launcher);
    ASSERT_EQ(processes.size(), 3) << launcher.wait().err;
    processes.insert(processes.begin(), launcher.id());
    for (const pid_t process : processes) {
      EXPECT_THAT(listening_addresses(process), AllOf(Not(IsEmpty()), ::testing::Each("127.0.0.1")));
    }
    ::kill(processes[target + 1], SIGUSR1);
    EXPECT_EQ(launcher.wait().status, 128 + SIGUSR1);
    EXPECT_EQ(checkpoint_steps().back(), records("train").back()["step"]);
    EXPECT_EQ(records("train").size(), checkpoint_steps().back());
  }
}

TEST_F(Launch, RestartResumesToTheSameBitsEvenAfterOverwrite) {
  const std::string line = "--set stages.distil.epochs=60 --overwrite ";
  launch(2, line + "--output whole");
  Process launcher(launch_command(2, line + "--max_restarts 2"));
  ::kill(ranks_of(launcher).at(1), SIGKILL);
  const Ending ending = launcher.wait();
  EXPECT_EQ(ending.status, 0);
  EXPECT_THAT(ending.err, AllOf(HasSubstr("rank 1: error: killed by signal 9"), HasSubstr("restart 1 of 2"),
                                HasSubstr("resuming")));
  expect_same_run("whole", "run");
}

TEST_F(Launch, OverwriteIsIgnoredOnlyByTheLaunchThatDidIt) {
  // The config may have been edited before a restart.
  auto log_of = [start = 0](const std::string& variables) mutable {
    return Process(with_variables(variables, fmt::format("--overwrite --set log_every={}", ++start)))
        .wait()
        .err;
  };
  const auto trains = HasSubstr("stage distil");
  succeeds();
  // The first start failed before it had overwritten anything.
  EXPECT_THAT(log_of("SLURM_JOB_ID=7 SLURM_RESTART_COUNT=1"), trains);
  EXPECT_THAT(log_of("SLURM_JOB_ID=7 SLURM_RESTART_COUNT=2"), HasSubstr("is finished"));
  EXPECT_THAT(log_of("SLURM_JOB_ID=7"), trains);
  // torchrun does not count a restart for which machines came or went.
  EXPECT_THAT(log_of("TORCHELASTIC_ERROR_FILE=logs/a/attempt_0/0/error.json"), trains);
  EXPECT_THAT(log_of("TORCHELASTIC_ERROR_FILE=logs/a/attempt_0/1/error.json"), HasSubstr("is finished"));
  EXPECT_THAT(log_of("TORCHELASTIC_ERROR_FILE=logs/b/attempt_1/0/error.json"), trains);
}

TEST_F(Launch, RankThatDiedWhileWaitingIsWaitedForAgain) {
  Placement host{.port = 0};
  const Store store = serve_store(host);
  store->add("retort/1/present/1", 1);
  Process first(rank_under_agent(0, host.port));
  store->wait({"retort/meetings"});
  EXPECT_EQ(Process(rank_under_agent(1, host.port)).wait().status, 0);
  EXPECT_EQ(first.wait().status, 0);
}

TEST_F(Launch, OneStoreServesSeveralRunsWhateverTheRestartCounts) {
  Placement host{.port = 0};
  const Store store = serve_store(host);
  for (const std::string output : {"first", "run"}) {
    Process other(rank_under_agent(1, host.port, "--output " + output, /*restarts=*/1));
    EXPECT_EQ(Process(rank_under_agent(0, host.port, "--output " + output)).wait().status, 0);
    EXPECT_EQ(other.wait().status, 0);
  }
  expect_same_run("first", "run");
}

TEST_F(Launch, HungProcessEndsTheLaunchAndNothingIsLeft) {
  const ScopedVariable impatient("RETORT_HEARTBEAT_TIMEOUT", "2");
  Process launcher(launch_command(3, kEndless));
  const std::vector<pid_t> ranks = ranks_of(launcher);
  ::kill(ranks.at(1), SIGSTOP);
  const Ending ending = launcher.wait();
  EXPECT_EQ(ending.status, 1);
  EXPECT_THAT(ending.err, HasSubstr("rank 1 has not answered"));
  EXPECT_TRUE(std::ranges::none_of(ranks, is_running));
}

TEST_F(Launch, ProcessesDoNotOutliveAKilledLauncher) {
  Process launcher(launch_command(2, kEndless));
  const std::vector<pid_t> ranks = ranks_of(launcher);
  ASSERT_EQ(ranks.size(), 2);
  launcher.send(SIGKILL);
  for (int waited = 0; waited < 3000 && std::ranges::any_of(ranks, is_running); ++waited) {
    std::this_thread::sleep_for(10ms);
  }
  EXPECT_TRUE(std::ranges::none_of(ranks, is_running));
}

TEST_F(Launch, MistakeIsShownOnceWithItsRankAndNotRetried) {
  const std::string log = launch(3, "--max-restarts 2 --set stages.distil.losses.soft.target=teachr", 2);
  EXPECT_THAT(log, ::testing::ContainsRegex("^rank [0-2]: .*did you mean 'teacher'"));
  EXPECT_EQ(log.find("did you"), log.rfind("did you")) << log;
  EXPECT_FALSE(fs::exists("run"));
  EXPECT_THAT(launch(2, "--nnodes 2", 2), HasSubstr("--node-rank and --master-addr"));
  EXPECT_THAT(launch(2, "--node-rank 1", 2), HasSubstr("from 0 to 0"));
}

TEST_F(Launch, ProcessesMustHaveTheSameConfigAndData) {
  const int64_t port = free_port();
  Process leader(rank_of_two(0, port, ""));
  const Ending other =
      Process(rank_of_two(1, port, "--set datasets.train.path=val.safetensors --set seed=5")).wait();
  EXPECT_EQ(other.status, 2);
  EXPECT_THAT(other.err, AllOf(HasSubstr("rank 1: "), HasSubstr("seed is '0' there, and '5' here"),
                               HasSubstr("content.datasets.train")));
  EXPECT_EQ(leader.wait().status, 2);
}

TEST_F(Launch, SurvivorExitsWhenTheStoreDiesWithRankZero) {
  const int64_t port = free_port();
  Process leader(rank_of_two(0, port, kEndless));
  Process other(rank_of_two(1, port, kEndless));
  ranks_of(leader);
  leader.send(SIGKILL);
  const Ending ending = other.wait();
  EXPECT_EQ(ending.status, 1);
  EXPECT_THAT(ending.err, AllOf(HasSubstr("rank 1: error: lost contact"), Not(HasSubstr("frame #"))));
}

TEST_F(Launch, SrunsVariablesAreEnough) {
  launch(2, "--output launched");
  const auto task = [port = free_port()](int rank) {
    return with_variables(fmt::format(
        "SLURM_JOB_ID=7 SLURM_STEP_NUM_TASKS=2 SLURM_STEP_NUM_NODES=1 SLURM_STEP_NODELIST=localhost "
        "SLURM_PROCID={0} SLURM_LOCALID={0} MASTER_PORT={1}",
        rank, port));
  };
  Process second(task(1));
  EXPECT_EQ(Process(task(0)).wait().status, 0);
  const Ending ending = second.wait();
  EXPECT_EQ(ending.status, 0);
  EXPECT_EQ(ending.out + ending.err, "");
  expect_same_run("launched", "run");
}

TEST(Placement, BatchScriptWithoutSrunIsOneProcess) {
  const ScopedVariable tasks("SLURM_NTASKS", "8");
  const ScopedVariable rank("SLURM_PROCID", "0");
  EXPECT_FALSE(placement_from_environment());
}

TEST(Placement, NamesTheVariableThatIsMissingOrWrong) {
  const ScopedVariable size("WORLD_SIZE", "2");
  const ScopedVariable rank("RANK", "2");
  EXPECT_THAT([] { placement_from_environment(); },
              ::testing::ThrowsMessage<Mistake>(HasSubstr("MASTER_ADDR is not set")));
  const ScopedVariable address("MASTER_ADDR", "localhost");
  const ScopedVariable port("MASTER_PORT", "1234");
  EXPECT_THAT([] { placement_from_environment(); },
              ::testing::ThrowsMessage<Mistake>(HasSubstr("no rank 2 among 2")));
}

TEST(Placement, FindsTheFirstHostOfANodeList) {
  EXPECT_EQ(first_slurm_host("gpu-a"), "gpu-a");
  EXPECT_EQ(first_slurm_host("a1,b[2-3]"), "a1");
  EXPECT_EQ(first_slurm_host("gpu-[008-011,015],login1"), "gpu-008");
  EXPECT_EQ(first_slurm_host("rack[2,4]n[07-09]-ib"), "rack2n07-ib");
}

}  // namespace
}  // namespace retort::testing
