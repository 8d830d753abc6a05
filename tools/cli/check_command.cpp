#include "tools/cli/commands.h"
#include "tools/cli/shared_options.h"
#include "train/config_completion.h"
#include "train/plan.h"
#include "train/sweep.h"

namespace retort::cli {
namespace {

std::string plan_of(const ConfigNode& config) {
  return describe_experiment(assemble_experiment(complete_config(config)));
}

std::string plan_of(const Sweep& sweep) {
  std::string text;
  check_variants(sweep, [&](const Variant& variant) {
    text += fmt::format("variant {}\n\n{}\n", variant.name, plan_of(variant.config));
  });
  return fmt::format("{}the sweep has {} variant{}\n", text, sweep.variants.size(),
                     sweep.variants.size() == 1 ? "" : "s");
}

int check(const Arguments& arguments) {
  ConfigNode config = config_from(arguments);
  const std::optional<Sweep> sweep = take_sweep(config, std::bind_front(config_from, arguments));
  fmt::print("{}", sweep ? plan_of(*sweep) : plan_of(config));
  return 0;
}

}  // namespace

Command check_command() {
  return {"check",
          "Find every mistake that can be found before training, and print the plan.",
          {config_option(), set_option()},
          check};
}

}  // namespace retort::cli
