#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "distributed/store.h"

namespace retort {

// Ends this process once any of the launch has failed, died or been cut off, whatever the process is waiting
// for. A collective's own timeout could not: it must outlast rank 0's longest download or write.
class Watchdog {
 public:
  explicit Watchdog(Placement placement);
  ~Watchdog();
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

  // Ends every process, with this status unless another failed first.
  [[noreturn]] void fail(int status, const std::string& message);

 private:
  bool sleep_one_tick();
  void exchange_beats();
  void watch_the_store();
  Verdict own_verdict(int status, const std::string& message) const;
  [[noreturn]] void follow(const Verdict& verdict);
  void show(const Verdict& verdict);

  Placement placement_;
  Store store_;
  // Time is counted in ticks, so that a launch that was suspended as a whole goes on.
  int64_t most_silent_ticks_;
  std::atomic<int64_t> ticks_without_store_ = 0;
  std::atomic<int> status_ = 1;
  std::once_flag shown_;
  std::mutex following_;

  std::mutex mutex_;
  std::condition_variable dismissal_;
  bool is_dismissed_ = false;
  std::thread beating_;
  std::thread watching_;
};

}  // namespace retort
