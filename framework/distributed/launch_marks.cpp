#include "distributed/launch_marks.h"

#include <spdlog/fmt/fmt.h>

#include <random>

#include "core/environment.h"
#include "core/files.h"
#include "core/hash.h"

namespace retort {
namespace {

constexpr const char* kLaunchVariable = "RETORT_LAUNCH_ID";

}  // namespace

LaunchMarks gather_launch_marks(const ProcessGroup& group) {
  // torchrun makes a folder with a random name, and in it attempt_N/RANK/error.json.
  const fs::path logs =
      fs::path(first_set({"TORCHELASTIC_ERROR_FILE"})).parent_path().parent_path().parent_path();
  const std::array<std::pair<std::string, bool>, 3> names{{
      {first_set({kLaunchVariable}), true},
      {logs.empty() ? first_set({"TORCHELASTIC_RUN_ID"}) : logs.string(),
       !logs.empty() || group.placement().attempt > 0},
      {first_set({"SLURM_JOB_ID"}), !first_set({"SLURM_RESTART_COUNT"}).empty()},
  }};
  LaunchMarks marks;
  const auto gather_into = [&](std::set<int64_t>& gathered, const std::string& name) {
    const std::vector<int64_t> hashes =
        group.gather(name.empty() ? 0 : static_cast<int64_t>(hash_bytes(name)));
    gathered.insert(hashes.begin(), hashes.end());
    gathered.erase(0);
  };
  for (const auto& [name, is_conclusive] : names) {
    gather_into(marks.all, name);
    gather_into(marks.conclusive, is_conclusive ? name : "");
  }
  return marks;
}

void mark_launch() {
  std::random_device entropy;
  ::setenv(kLaunchVariable, fmt::format("{}-{}", entropy(), entropy()).c_str(), /*replace=*/1);
}

}  // namespace retort
