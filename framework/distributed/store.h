#pragma once

#include <torch/csrc/distributed/c10d/Store.hpp>

#include <chrono>
#include <optional>

#include "distributed/placement.h"

namespace retort {

using Store = c10::intrusive_ptr<c10d::Store>;

// Starts the store through which a launch's processes meet. On one machine it listens on loopback only, and
// port 0 is replaced by a free one.
Store serve_store(Placement& placement);

// Waits for all the processes, and returns the number of their meeting. A store may outlive many: launchers
// count restarts each for itself, and a script may start several runs.
int64_t meet_the_others(const Placement& placement);

// A connection to the store, which sees only the keys of this process's meeting.
Store connect_to_store(const Placement& placement);

// Why a launch ends early. The first that is posted stands for all its processes.
struct Verdict {
  int status = 1;
  std::string message;
  int64_t author = 0;
  int64_t machine = 0;
};

// Returns the one that stands.
Verdict post_verdict(const Store& store, const Verdict& verdict);
std::optional<Verdict> find_verdict(const Store& store);

}  // namespace retort
