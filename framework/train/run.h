#pragma once

#include <optional>
#include <string>

#include "config/node.h"
#include "core/files.h"
#include "distributed/process_group.h"

namespace retort {

struct RunRequest {
  // With its `output`.
  ConfigNode config;
  fs::path config_file = {};
  // A checkpoint to fork, or a run whose newest is meant.
  std::optional<fs::path> resume_from = std::nullopt;
  bool overwrite = false;
  ProcessGroup group = {};
};

struct RunResult {
  // The signal that stopped the run, or 0 if it is finished.
  int signal = 0;
  std::string summary = {};
};

// Starts, resumes or forks a run, and takes it to its end. The leader decides which, and alone writes the
// folder.
RunResult run_experiment(const RunRequest& request);

}  // namespace retort
