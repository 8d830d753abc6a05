#pragma once

#include <string>
#include <vector>

#include "config/node.h"
#include "core/files.h"

namespace retort {

// Reads a config file, the files that it extends, and `a.b=value` overrides, into one tree.
ConfigNode load_config(const fs::path& file, const std::vector<std::string>& overrides = {});

// Gives each value the dotted path that messages show and `--set` takes.
void assign_paths(ConfigNode& root);

}  // namespace retort
