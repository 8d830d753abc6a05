#include <ATen/Context.h>

#include "distributed/launcher.h"
#include "tools/cli/commands.h"

namespace retort::cli {
namespace {

constexpr int64_t kMostProcessesPerMachine = 512;

int64_t processes_per_machine(const Arguments& arguments) {
  if (arguments.required("nproc-per-node") == "gpu") {
    if (!at::hasCUDA()) {
      throw Mistake("--nproc-per-node gpu finds no GPU", "give the number of processes");
    }
    return static_cast<int64_t>(at::getNumGPUs());
  }
  return *arguments.count("nproc-per-node", 1, kMostProcessesPerMachine);
}

LaunchOptions launch_options(const Arguments& arguments) {
  const int64_t machines = arguments.count("nnodes", 1, std::numeric_limits<uint16_t>::max()).value_or(1);
  if (machines > 1 && !(arguments.has("node-rank") && arguments.has("master-addr"))) {
    throw Mistake("a launch on several machines needs --node-rank and --master-addr");
  }
  return {.processes_per_machine = processes_per_machine(arguments),
          .machines = machines,
          .machine = arguments.count("node-rank", 0, machines - 1).value_or(0),
          .address = arguments.text("master-addr"),
          .port = arguments.count("master-port", 1, std::numeric_limits<uint16_t>::max())
                      .value_or(machines > 1 ? Placement::kDefaultPort : 0),
          .most_restarts = arguments.count("max-restarts", 0).value_or(0)};
}

int launch(const Arguments& arguments) {
  arguments.required("config");
  std::vector<std::string> words{"train"};
  for (const Option& option : train_command().options) {
    for (const std::string& value : arguments.all(option.name)) {
      words.push_back(fmt::format("--{}={}", option.name, value));
    }
  }
  return launch_processes(launch_options(arguments), words);
}

}  // namespace

Command launch_command() {
  std::vector<Option> options{
      {"nproc-per-node", "N", "processes on this machine; `gpu` starts one for each GPU"},
      {"nnodes", "N", "machines, each of which runs this command; 1 by default"},
      {"node-rank", "N", "this machine's number, from 0"},
      {"master-addr", "HOST", "machine 0's address"},
      {"master-port", "PORT", "its port: 29500 by default, or a free one on a single machine"},
      {"max-restarts", "N", "how often to resume from the last checkpoint after a failure; 0 by default"}};
  std::ranges::copy(train_command().options, std::back_inserter(options));
  return {"launch", "Run an experiment on several processes, or resume it.", options, launch};
}

}  // namespace retort::cli
