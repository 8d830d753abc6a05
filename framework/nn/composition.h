#pragma once

#include <span>

#include "nn/module.h"

// For architectures whose blocks are written once and named in several ways.
namespace retort {

Value run_in_order(std::span<const Module::Child> modules, Value value);

// The module under `root` that holds the last segment of `path`. Those on the way that do not exist yet are
// made, as Sequentials.
Module& parent_for(Module& root, const std::string& path);

// Like `Module::add`, at a dotted path.
template <class M, class... Arguments>
M& add_at(Module& root, const std::string& path, Arguments&&... arguments) {
  return parent_for(root, path)
      .add<M>(path.substr(path.rfind('.') + 1), std::forward<Arguments>(arguments)...);
}

}  // namespace retort
