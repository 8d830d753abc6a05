#include "distributed/watchdog.h"

#include "core/environment.h"
#include "core/error.h"
#include "core/log.h"
#include "core/text.h"

namespace retort {
namespace {

constexpr std::chrono::milliseconds kTick(250);
constexpr int64_t kTicksPerSecond = std::chrono::seconds(1) / kTick;
constexpr int64_t kTicksToSpreadAVerdict = 2 * kTicksPerSecond;

int64_t most_silent_seconds() {
  const std::string text = first_set({"RETORT_HEARTBEAT_TIMEOUT"});
  const std::optional<int64_t> seconds = text.empty() ? 15 : parse_integer(text);
  if (seconds < 1) {
    throw Mistake(fmt::format("RETORT_HEARTBEAT_TIMEOUT must be whole seconds from 1 up, not '{}'", text));
  }
  return std::min<int64_t>(*seconds, std::numeric_limits<int32_t>::max());
}

std::string beat_key(int64_t rank) { return fmt::format("beats/{}", rank); }

}  // namespace

Watchdog::Watchdog(Placement placement)
    : placement_(std::move(placement)),
      store_(connect_to_store(placement_)),
      most_silent_ticks_(most_silent_seconds() * kTicksPerSecond),
      beating_([this] { exchange_beats(); }),
      watching_([this] { watch_the_store(); }) {}

Watchdog::~Watchdog() {
  {
    const std::scoped_lock lock(mutex_);
    is_dismissed_ = true;
  }
  dismissal_.notify_all();
  beating_.join();
  watching_.join();
}

bool Watchdog::sleep_one_tick() {
  std::unique_lock lock(mutex_);
  return !dismissal_.wait_for(lock, kTick, [&] { return is_dismissed_; });
}

// Each process listens for the next in a ring.
void Watchdog::exchange_beats() try {
  const int64_t next = (placement_.rank + 1) % placement_.size;
  int64_t beats = 0;
  int64_t silent_ticks = 0;
  do {
    store_->add(beat_key(placement_.rank), 1);
    if (const std::optional<Verdict> verdict = find_verdict(store_)) {
      follow(*verdict);
    }
    const int64_t earlier = std::exchange(beats, store_->add(beat_key(next), 0));
    silent_ticks = beats == earlier ? silent_ticks + 1 : 0;
    ticks_without_store_ = 0;
    if (silent_ticks >= most_silent_ticks_) {
      fail(1, fmt::format("error: rank {} has not answered for {} s", next, silent_ticks / kTicksPerSecond));
    }
  } while (sleep_one_tick());
} catch (const std::exception&) {
  fail(1, fmt::format("error: lost contact with the launch's host at {}:{}", placement_.address,
                      placement_.port));
}

// Over a dead network, a call to the store never returns.
void Watchdog::watch_the_store() {
  while (sleep_one_tick()) {
    if (++ticks_without_store_ > most_silent_ticks_ + kTicksToSpreadAVerdict) {
      show(own_verdict(
          1, fmt::format("error: the launch's host at {}:{} has not answered for {} s", placement_.address,
                         placement_.port, ticks_without_store_ / kTicksPerSecond)));
      std::_Exit(status_);
    }
  }
}

Verdict Watchdog::own_verdict(int status, const std::string& message) const {
  return {status, fmt::format("rank {}: {}", placement_.rank, message), placement_.rank,
          placement_.machine()};
}

void Watchdog::fail(int status, const std::string& message) {
  Verdict verdict = own_verdict(status, message);
  try {
    verdict = post_verdict(store_, verdict);
  } catch (const std::exception&) {
    show(verdict);  // Without the store, each process speaks for itself.
  }
  follow(verdict);
}

// Nothing is unwound: other threads may be waiting in a collective, and a run survives being killed.
void Watchdog::follow(const Verdict& verdict) {
  following_.lock();
  show(verdict);
  try {  // The store may end with this process, so the others get time to read it.
    int64_t informed = store_->add("informed", 1);
    for (int64_t tick = 0; tick < kTicksToSpreadAVerdict && informed < placement_.size; ++tick) {
      std::this_thread::sleep_for(kTick);
      informed = store_->add("informed", 0);
    }
  } catch (const std::exception&) {
    std::_Exit(status_);
  }
  std::_Exit(status_);
}

// Once on each machine, and in the run's log.
void Watchdog::show(const Verdict& verdict) {
  std::call_once(shown_, [&] {
    status_ = verdict.status;
    const bool speaks = verdict.author == placement_.rank ||
                        (placement_.local_rank == 0 && verdict.machine != placement_.machine());
    (speaks ? log_error : log_quietly)(verdict.message);
  });
}

}  // namespace retort
