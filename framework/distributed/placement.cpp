#include "distributed/placement.h"

#include <spdlog/fmt/fmt.h>

#include "core/environment.h"
#include "core/error.h"
#include "core/text.h"

namespace retort {
namespace {

constexpr int64_t kHighestPort = 65535;
// Below the ports that Linux hands out by itself.
constexpr int64_t kFirstSlurmPort = 20000;
constexpr int64_t kSlurmPorts = 10000;

std::string launch_variable(const char* name) {
  std::string text = first_set({name});
  if (text.empty()) {
    throw Mistake(fmt::format("this is one of several processes, but the variable {} is not set", name),
                  "start them with `retort launch`, torchrun or srun");
  }
  return text;
}

int64_t launch_number(const char* name, std::optional<int64_t> fallback = std::nullopt) {
  if (fallback && first_set({name}).empty()) {
    return *fallback;
  }
  const std::optional<int64_t> number = parse_integer(launch_variable(name));
  if (number < 0) {
    throw Mistake(fmt::format("{} must be a whole number, not '{}'", name, launch_variable(name)));
  }
  return *number;
}

Placement from_torchrun() {
  const int64_t size = launch_number("WORLD_SIZE");
  return {.rank = launch_number("RANK"),
          .size = size,
          .local_rank = launch_number("LOCAL_RANK", 0),
          .is_on_one_machine = launch_number("LOCAL_WORLD_SIZE", 1) == size,
          .address = launch_variable("MASTER_ADDR"),
          .port = launch_number("MASTER_PORT"),
          .launcher_serves_store = first_set({"TORCHELASTIC_USE_AGENT_STORE"}) == "True",
          .attempt = launch_number("TORCHELASTIC_RESTART_COUNT", 0)};
}

Placement from_srun() {
  const std::string address = first_set({"MASTER_ADDR"});
  // Jobs and steps that share a node get different ports.
  const int64_t step = 31 * launch_number("SLURM_JOB_ID") + launch_number("SLURM_STEP_ID", 0);
  return {.rank = launch_number("SLURM_PROCID"),
          .size = launch_number("SLURM_STEP_NUM_TASKS"),
          .local_rank = launch_number("SLURM_LOCALID"),
          .is_on_one_machine = launch_number("SLURM_STEP_NUM_NODES") == 1,
          .may_see_own_gpu_only = true,
          .address = address.empty() ? first_slurm_host(launch_variable("SLURM_STEP_NODELIST")) : address,
          .port = launch_number("MASTER_PORT", kFirstSlurmPort + step % kSlurmPorts)};
}

}  // namespace

std::map<std::string, std::string> Placement::environment(int64_t processes_per_machine) const {
  return {{"RANK", std::to_string(rank)},
          {"WORLD_SIZE", std::to_string(size)},
          {"LOCAL_RANK", std::to_string(local_rank)},
          {"LOCAL_WORLD_SIZE", std::to_string(processes_per_machine)},
          {"MASTER_ADDR", address},
          {"MASTER_PORT", std::to_string(port)},
          {"TORCHELASTIC_USE_AGENT_STORE", launcher_serves_store ? "True" : "False"},
          {"TORCHELASTIC_RESTART_COUNT", std::to_string(attempt)}};
}

std::optional<Placement> placement_from_environment() {
  // A batch script has SLURM_NTASKS too, but only srun's tasks have their step's.
  const bool has_torchrun = !first_set({"RANK"}).empty() && !first_set({"WORLD_SIZE"}).empty();
  if (!has_torchrun && launch_number("SLURM_STEP_NUM_TASKS", 1) == 1) {
    return std::nullopt;
  }
  Placement placement = has_torchrun ? from_torchrun() : from_srun();
  if (placement.rank >= placement.size) {
    throw Mistake(fmt::format("there is no rank {} among {} processes", placement.rank, placement.size));
  }
  if (placement.port == 0 || placement.port > kHighestPort) {
    throw Mistake(fmt::format("MASTER_PORT must be from 1 to {}, not {}", kHighestPort, placement.port));
  }
  return placement;
}

std::string first_slurm_host(const std::string& node_list) {
  std::string host;
  for (size_t index = 0; index < node_list.size() && node_list[index] != ','; ++index) {
    if (node_list[index] != '[') {
      host += node_list[index];
      continue;
    }
    host += node_list.substr(index + 1, node_list.find_first_of("-,]", index) - index - 1);
    index = std::min(node_list.find(']', index), node_list.size());
  }
  return host;
}

}  // namespace retort
