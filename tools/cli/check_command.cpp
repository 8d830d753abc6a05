#include "tools/cli/commands.h"
#include "tools/cli/shared_options.h"
#include "train/parent.h"
#include "train/plan.h"

namespace retort::cli {

Command check_command() {
  return {"check",
          "Find every mistake that can be found before training, and print the plan.",
          {config_option(), set_option()},
          [](const Arguments& arguments) {
            fmt::print("{}",
                       describe_experiment(assemble_experiment(inherit_from_parent(config_from(arguments)))));
            return 0;
          }};
}

}  // namespace retort::cli
