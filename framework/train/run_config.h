#pragma once

#include "config/node.h"
#include "core/files.h"

namespace retort {

// The config in a run's, a checkpoint's or an export's folder, under `overrides`. If the run has moved, its
// `output` is where it is now, and data and weights that moved with it are found there.
ConfigNode load_run_config(const fs::path& folder, const std::vector<std::string>& overrides = {});

// Whether `file` is the config that a run saved in its own folder.
bool is_run_config(const fs::path& file);

}  // namespace retort
