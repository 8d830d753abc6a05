#include "core/stop_signal.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>

namespace retort {
namespace {

using Clock = std::chrono::steady_clock;

std::atomic<int> received = 0;
std::atomic<Clock::time_point> received_at;

// Launchers and `timeout` send a signal twice in quick succession, which must not cost the checkpoint.
void note_signal(int number) {
  if (received == 0) {
    received_at = Clock::now();
    received = number;
  } else if (Clock::now() - received_at.load() >= std::chrono::seconds(1)) {
    ::_exit(128 + number);
  }
}

}  // namespace

void watch_stop_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGUSR1}) {
    static_cast<void>(std::signal(number, note_signal));
  }
}

int stop_signal() { return received; }

}  // namespace retort
