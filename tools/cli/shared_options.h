#pragma once

#include "tools/cli/arguments.h"
#include "train/stored_model.h"

namespace retort::cli {

Option config_option();
Option run_option();
Option set_option();

// The tree of --config under `overrides` and then --set.
ConfigNode config_from(const Arguments& arguments, std::vector<std::string> overrides = {});

// `options`, and those that choose among a run's weights.
std::vector<Option> with_choice_options(std::vector<Option> options);
WeightsChoice choice_from(const Arguments& arguments);
// The model that --config or --run, and those options, name.
StoredModel open_model(const Arguments& arguments);

}  // namespace retort::cli
