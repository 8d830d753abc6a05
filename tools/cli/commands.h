#pragma once

#include <functional>

#include "tools/cli/arguments.h"

namespace retort::cli {

struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  // Returns the exit status.
  std::function<int(const Arguments&)> run;
};

Command train_command();
Command launch_command();
Command check_command();
Command store_command();
Command inspect_command();
Command list_command();
Command eval_command();
Command predict_command();
Command export_command();
Command convert_command();

// Adds all of Retort's own components to the registry.
void register_built_ins();

// Runs `retort` with these words after its name, reports any error, and returns the exit status.
int run_retort(const std::vector<std::string>& words);

}  // namespace retort::cli
