#pragma once

#include <string>
#include <vector>

#include "distributed/placement.h"

namespace retort {

// With torchrun's meanings.
struct LaunchOptions {
  int64_t processes_per_machine = 1;
  int64_t machines = 1;
  int64_t machine = 0;
  std::string address;
  // 0 takes a free one, on one machine.
  int64_t port = 0;
  int64_t most_restarts = 0;
};

// Runs this machine's processes, each as this program with these arguments, and returns their exit status.
// They get the launcher's stop signals, and never outlive it.
int launch_processes(const LaunchOptions& options, const std::vector<std::string>& arguments);

}  // namespace retort
