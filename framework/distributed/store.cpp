#include "distributed/store.h"

#include <nlohmann/json.hpp>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>

#include <thread>

#include "core/error.h"
#include "core/log.h"
#include "distributed/sockets.h"

namespace retort {
namespace {

constexpr const char* kVerdictKey = "verdict";
// How long the first process waits for the last to start.
constexpr std::chrono::minutes kJoiningTime(10);
constexpr std::chrono::seconds kSilentWait(5);
constexpr std::chrono::milliseconds kMeetingPoll(20);

Verdict decode_verdict(const std::vector<uint8_t>& bytes) {
  const auto fields = nlohmann::json::from_msgpack(bytes);
  return {fields[0], fields[1], fields[2], fields[3]};
}

Store open_store(const std::string& host, const c10d::TCPStoreOptions& options) {
  // c10d logs a stack trace for each failed call, which Retort then reports in its own words.
  FLAGS_caffe2_log_level = c10::GLOG_FATAL;
  try {
    return c10::make_intrusive<c10d::TCPStore>(host, options);
  } catch (const c10::Error& error) {
    throw Failure(fmt::format("cannot {} the other processes at {}:{}: {}",
                              options.isServer ? "host" : "meet", host, options.port, message_of(error)));
  }
}

Store connect_under(const std::string& prefix, const Placement& placement) {
  const bool is_on_loopback = placement.is_on_one_machine && !placement.launcher_serves_store;
  return c10::make_intrusive<c10d::PrefixStore>(
      prefix, open_store(is_on_loopback ? kLoopback : placement.address,
                         {.port = static_cast<uint16_t>(placement.port), .timeout = kJoiningTime}));
}

// `awaited` names who is missing, or gives "" once nobody is.
void wait_for_ranks(const Placement& placement, const std::function<std::string()>& awaited) {
  for (int64_t polls = 0;; ++polls) {
    const std::string missing = awaited();
    if (missing.empty()) {
      return;
    }
    if (polls == kJoiningTime / kMeetingPoll) {
      throw Failure(
          fmt::format("rank {} has waited {} minutes for {}", placement.rank, kJoiningTime.count(), missing));
    }
    if (polls == kSilentWait / kMeetingPoll && placement.local_rank == 0) {
      log_info("rank {} of {} is waiting at {}:{} for {}", placement.rank, placement.size, placement.address,
               placement.port, missing);
    }
    std::this_thread::sleep_for(kMeetingPoll);
  }
}

std::string presence_key(int64_t meeting, int64_t rank) {
  return fmt::format("{}/present/{}", meeting, rank);
}

// Rank 0 comes last, and so closes the meeting.
int64_t hold_meeting(const Store& store, const Placement& placement) {
  const int64_t meeting = store->add("meetings", 1);
  std::vector<int64_t> signs(placement.size);
  const auto signs_of = [&](int64_t rank) { return store->add(presence_key(meeting, rank), 0); };
  const auto wait_for_new_signs = [&] {
    int64_t next = 1;
    wait_for_ranks(placement, [&] {
      while (next < placement.size && signs_of(next) > signs[next]) {
        ++next;
      }
      return next < placement.size ? fmt::format("rank {}", next) : "";
    });
  };
  wait_for_new_signs();
  // A process may have died while it waited for the rest, so each must show that it is still there.
  for (int64_t rank = 1; rank < placement.size; ++rank) {
    signs[rank] = signs_of(rank);
  }
  wait_for_new_signs();
  store->add(presence_key(meeting, 0), 1);
  return meeting;
}

int64_t join_meeting(const Store& store, const Placement& placement) {
  const auto is_closed = [&](int64_t meeting) { return store->check({presence_key(meeting, 0)}); };
  int64_t joined = 0;
  wait_for_ranks(placement, [&] {
    if (is_closed(joined)) {
      return "";
    }
    if (const int64_t newest = store->add("meetings", 0); newest != joined && !is_closed(newest)) {
      joined = newest;
    }
    if (joined != 0) {
      store->add(presence_key(joined, placement.rank), 1);
    }
    return "the others";
  });
  return joined;
}

}  // namespace

Store serve_store(Placement& placement) {
  c10d::TCPStoreOptions options{.isServer = true, .waitWorkers = false};
  if (placement.is_on_one_machine) {
    const Listener listener = listen_on_loopback(placement.port);
    options.masterListenFd = listener.descriptor;
    placement.address = kLoopback;
    placement.port = listener.port;
  }
  options.port = placement.port;
  return open_store(placement.address, options);
}

int64_t meet_the_others(const Placement& placement) {
  return (placement.rank == 0 ? hold_meeting : join_meeting)(connect_under("retort", placement), placement);
}

Store connect_to_store(const Placement& placement) {
  return connect_under(fmt::format("retort/{}", placement.meeting), placement);
}

Verdict post_verdict(const Store& store, const Verdict& verdict) {
  const nlohmann::json fields{verdict.status, verdict.message, verdict.author, verdict.machine};
  return decode_verdict(
      store->compareSet(kVerdictKey, std::vector<uint8_t>{}, nlohmann::json::to_msgpack(fields)));
}

std::optional<Verdict> find_verdict(const Store& store) {
  return store->check({kVerdictKey}) ? std::optional(decode_verdict(store->get(kVerdictKey))) : std::nullopt;
}

}  // namespace retort
