#include "distributed/launcher.h"

#include <sys/wait.h>

#include <cstring>
#include <list>
#include <thread>

#include "core/error.h"
#include "core/log.h"
#include "core/stop_signal.h"
#include "distributed/child_process.h"
#include "distributed/launch_marks.h"
#include "distributed/store.h"

namespace retort {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kPollInterval(20);
// For the others to end by themselves once one has failed.
constexpr std::chrono::seconds kGrace(5);

// One start of this machine's processes.
class Attempt {
 public:
  Attempt(const Placement& first, int64_t processes, const std::vector<std::string>& arguments) {
    for (Placement placement = first; placement.local_rank < processes;
         ++placement.local_rank, ++placement.rank) {
      ranks_.emplace_back(placement, processes, arguments);
    }
  }

  // The status of the first process that did not end with 0.
  int wait() {
    bool has_passed_on_signal = false;
    while (!ranks_.empty() && Clock::now() < deadline_) {
      std::this_thread::sleep_for(kPollInterval);
      if (stop_signal() != 0 && !std::exchange(has_passed_on_signal, true)) {
        std::ranges::for_each(ranks_, [](const Rank& rank) { rank.process.send(stop_signal()); });
      }
      ranks_.remove_if([&](Rank& rank) { return has_ended(rank); });
    }
    return status_;
  }

 private:
  struct Rank {
    Rank(const Placement& placement, int64_t processes, const std::vector<std::string>& arguments)
        : number(placement.rank), process(arguments, placement.environment(processes)) {}

    int64_t number;
    ChildProcess process;
  };

  bool has_ended(Rank& rank) {
    const std::optional<int> ending = rank.process.poll();
    if (ending.value_or(0) == 0) {
      return ending.has_value();
    }
    // A process that was still starting up dies of the stop signal.
    const bool was_stopped = WIFSIGNALED(*ending) && WTERMSIG(*ending) == stop_signal();
    const int status = was_stopped            ? kSignalStatusBase + stop_signal()
                       : WIFSIGNALED(*ending) ? kFailed
                                              : WEXITSTATUS(*ending);
    if (WIFSIGNALED(*ending) && !was_stopped) {
      log_error(fmt::format("rank {}: error: killed by signal {} ({})", rank.number, WTERMSIG(*ending),
                            ::strsignal(WTERMSIG(*ending))));
    }
    if (status_ == 0) {
      status_ = status;
      deadline_ = Clock::now() + kGrace;
    }
    return true;
  }

  std::list<Rank> ranks_;
  int status_ = 0;
  Clock::time_point deadline_ = Clock::time_point::max();
};

}  // namespace

int launch_processes(const LaunchOptions& options, const std::vector<std::string>& arguments) {
  Placement first{.rank = options.machine * options.processes_per_machine,
                  .size = options.machines * options.processes_per_machine,
                  .is_on_one_machine = options.machines == 1,
                  .address = options.address,
                  .port = options.port,
                  .launcher_serves_store = true};
  const Store served = options.machine == 0 ? serve_store(first) : Store();
  mark_launch();
  watch_stop_signals();
  for (;; ++first.attempt) {
    const int status = Attempt(first, options.processes_per_machine, arguments).wait();
    // A mistake would only come again, and a stop was asked for.
    if (status != kFailed || first.attempt == options.most_restarts || stop_signal() != 0) {
      return status;
    }
    log_info("restart {} of {}", first.attempt + 1, options.most_restarts);
  }
}

}  // namespace retort
