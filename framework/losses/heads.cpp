#include "losses/heads.h"

#include "core/dotted_names.h"
#include "nn/module_tree.h"
#include "nn/recorder.h"
#include "nn/reshaping.h"
#include "nn/same_size_convolution.h"

namespace retort {

Heads Heads::part(const std::string& name) const {
  return {holder_.add<Sequential>(name), join_path(path_, name), key_.child(name)};
}

void Heads::keep(const std::string& name, const std::shared_ptr<Module>& module) const {
  initialize_modules(*module, key_.child(name));
  holder_.adopt(name, module);
}

Value Heads::run(const std::string& name, const std::shared_ptr<Module>& module, const Values& inputs) const {
  keep(name, module);
  inputs.front().recorder->name_modules(join_path(path_, name), *module);
  return (*module)(inputs);
}

HookedPair Heads::as_maps(HookedPair pair) const {
  return {run("input_grid", to_feature_map(pair.input), {pair.input}),
          run("target_grid", to_feature_map(pair.target), {pair.target})};
}

HookedPair Heads::as_equal_maps(HookedPair pair) const {
  const auto [input, target] = as_maps(pair);
  const Shape from_input = grid_of(input);
  const Shape from_target = grid_of(target);
  const Shape size{std::min(from_input[0], from_target[0]), std::min(from_input[1], from_target[1])};
  return {run("input_size", resizing(from_input, size), {input}),
          run("target_size", resizing(from_target, size), {target})};
}

HookedPair Heads::as_vectors(HookedPair pair) const {
  return {run("input_pool", mean_pooling(), {pair.input}), run("target_pool", mean_pooling(), {pair.target})};
}

HookedPair Heads::with_equal_widths(HookedPair maps) const {
  const int64_t from = maps.input.info().channels();
  const int64_t to = maps.target.info().channels();
  if (from != to) {
    maps.input = run("align", std::make_shared<Conv2d>(same_size(from, to, 1, /*bias=*/true)), {maps.input});
  }
  return maps;
}

}  // namespace retort
