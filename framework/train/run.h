#pragma once

#include <optional>
#include <string>

#include "config/node.h"
#include "core/files.h"
#include "distributed/process_group.h"
#include "train/summary.h"
#include "weights/run_layout.h"

namespace retort {

struct RunRequest {
  // With its `output`.
  ConfigNode config;
  fs::path config_file = {};
  // A checkpoint to fork, or a run whose newest is meant.
  std::optional<fs::path> resume_from = std::nullopt;
  bool overwrite = false;
  bool profile = false;
  ProcessGroup group = {};
};

// Only the leader has more than the signal.
struct RunResult {
  // The signal that stopped the run, or 0 if it is finished.
  int signal = 0;
  // For standard output: any profiles, and the closing table.
  std::string profiles = {};
  std::string summary = {};
  std::vector<ModelSummary> models = {};
  // Why some of the work has no result, although the rest was finished.
  std::string failure = {};
};

// Starts, resumes or forks a run, and takes it to its end. The leader decides which, and alone writes the
// folder.
RunResult run_experiment(const RunRequest& request);

// Throws what the leader would before training, and changes nothing. If any runs are to be `discarded` first,
// this one is among them.
void check_run(const RunRequest& request, const std::vector<RunLayout>& discarded);

}  // namespace retort
