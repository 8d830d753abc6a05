#pragma once

#include <set>

#include "distributed/process_group.h"

namespace retort {

// Hashes that tell a launch, through all its restarts, from any other.
struct LaunchMarks {
  std::set<int64_t> all;
  // Those that only a restart can share with an earlier start. A job may also run one command twice.
  std::set<int64_t> conclusive;
};

// Of all the processes, since a restart may have replaced some machines.
LaunchMarks gather_launch_marks(const ProcessGroup& group);

// Gives a mark to the processes that this one starts.
void mark_launch();

}  // namespace retort
