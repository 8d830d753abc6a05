#include "core/log.h"
#include "distributed/membership.h"
#include "tools/cli/commands.h"
#include "tools/cli/shared_options.h"
#include "train/config_completion.h"
#include "train/store/filling.h"
#include "train/sweep_grid.h"

namespace retort::cli {
namespace {

int fill_ahead(const Arguments& arguments, const ProcessGroup& group) {
  ConfigNode config = config_from(arguments);
  const std::optional<Sweep> sweep = take_sweep(config, std::bind_front(config_from, arguments));
  bool has_filled = false;
  const auto fill = [&](const ConfigNode& tree) {
    has_filled = fill_store(assemble_experiment(complete_config(tree), nullptr, group)) || has_filled;
  };
  if (sweep) {
    std::ranges::for_each(sweep->variants, fill, &Variant::config);
  } else {
    fill(config);
  }
  if (!has_filled) {
    throw Mistake("no stage has a teacher that can be stored ahead of training",
                  "it must be frozen and in eval mode, read only the data, and have its `weights` already");
  }
  log_info("the store is filled");
  return 0;
}

}  // namespace

Command store_command() {
  return {"store",
          "Fill the teacher store ahead of training, with the views that the seed will draw.",
          {config_option(), set_option()},
          [](const Arguments& arguments) { return run_as_member(std::bind_front(fill_ahead, arguments)); }};
}

}  // namespace retort::cli
