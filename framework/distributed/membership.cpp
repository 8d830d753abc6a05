#include "distributed/membership.h"

#include <ATen/Parallel.h>
#include <sched.h>
#include <unistd.h>

#include "core/environment.h"
#include "core/error.h"
#include "core/hash.h"
#include "core/log.h"
#include "distributed/watchdog.h"

namespace retort {
namespace {

// The same for processes that may run on the same cores of the same machine.
int64_t cores_fingerprint() {
  struct {
    std::array<char, 256> host;
    cpu_set_t cores;
  } place{};
  ::gethostname(place.host.data(), place.host.size() - 1);
  ::sched_getaffinity(0, sizeof place.cores, &place.cores);
  return static_cast<int64_t>(hash_bytes({reinterpret_cast<const char*>(&place), sizeof place}));
}

void share_out_threads(const ProcessGroup& group) {
  const int64_t own = cores_fingerprint();
  const int64_t rivals = std::ranges::count(group.gather(own), own);
  if (first_set({"OMP_NUM_THREADS"}).empty()) {
    at::set_num_threads(static_cast<int>(std::max<int64_t>(1, at::get_num_threads() / rivals)));
  }
}

}  // namespace

int run_as_member(const std::function<int(const ProcessGroup&)>& work) {
  std::optional<Placement> placement = placement_from_environment();
  if (!placement) {
    return work({});
  }
  if (!placement->is_on_one_machine && placement->local_rank == 0) {
    log_info("rank {} of {} meets the others at {}:{}", placement->rank, placement->size, placement->address,
             placement->port);
  }
  const Store served =
      placement->rank == 0 && !placement->launcher_serves_store ? serve_store(*placement) : Store();
  placement->meeting = meet_the_others(*placement);
  if (placement->rank != 0) {
    silence_log();
  }
  std::optional<Watchdog> watchdog(std::in_place, *placement);
  ProcessGroup group;
  int status = 0;
  try {
    group = ProcessGroup(*placement);
    share_out_threads(group);
    status = work(group);
    group.wait_for_all();  // Launchers end all processes once one has left, and rank 0 may still be saving.
    group.release_gpus();
  } catch (const std::exception& error) {
    const auto [failed, message] = ending_for(error);
    watchdog->fail(failed, message);
  }
  watchdog.reset();
  group.wait_for_all();  // The store must outlive every watchdog.
  return status;
}

}  // namespace retort
