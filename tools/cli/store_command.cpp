#include "distributed/membership.h"
#include "tools/cli/commands.h"
#include "tools/cli/shared_options.h"
#include "train/parent.h"
#include "train/store/filling.h"

namespace retort::cli {

Command store_command() {
  return {"store",
          "Fill the teacher store ahead of training, with the views that the seed will draw.",
          {config_option(), set_option()},
          [](const Arguments& arguments) {
            return run_as_member([&](const ProcessGroup& group) {
              fill_store(assemble_experiment(inherit_from_parent(config_from(arguments)), nullptr, group));
              return 0;
            });
          }};
}

}  // namespace retort::cli
