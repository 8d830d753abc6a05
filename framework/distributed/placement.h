#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace retort {

// A process's place in a launch.
struct Placement {
  static constexpr int64_t kDefaultPort = 29500;

  int64_t rank = 0;
  int64_t size = 1;
  int64_t local_rank = 0;
  bool is_on_one_machine = true;
  // Whether the launch may have hidden all GPUs but its own from this process, as Slurm does.
  bool may_see_own_gpu_only = false;
  // Where the processes meet.
  std::string address = "127.0.0.1";
  int64_t port = kDefaultPort;
  // Otherwise rank 0 does.
  bool launcher_serves_store = false;
  // How many times the launch has been restarted.
  int64_t attempt = 0;
  // Which of the store's meetings this process has joined.
  int64_t meeting = 0;

  // The lowest rank on this process's machine, which names that machine.
  int64_t machine() const { return rank - local_rank; }

  // The variables that torchrun would set for this process.
  std::map<std::string, std::string> environment(int64_t processes_per_machine) const;
};

// From torchrun's variables, or else srun's. Nothing for a process that was started by itself.
std::optional<Placement> placement_from_environment();

// The first host of a Slurm node list such as "gpu[08-11,15],login1".
std::string first_slurm_host(const std::string& node_list);

}  // namespace retort
