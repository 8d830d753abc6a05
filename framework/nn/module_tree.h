#pragma once

#include "nn/module.h"

namespace retort {

struct PlacedModule {
  std::string path;
  Module* module;
};

// `root`, whose path is empty, and all modules under it, parents first.
std::vector<PlacedModule> modules_of(Module& root);

// A tensor whose own name starts with this is named as if its module's parent held it. So a step that
// PyTorch writes into a parent's forward can be a module, with PyTorch's names for its tensors.
inline constexpr std::string_view kInParent = "../";

// The full name of a tensor of the module at `path`.
std::string tensor_path(const std::string& path, const std::string& own_name);

// These go by PyTorch's dotted names. The tensors are the module's own, not copies.
NamedTensors parameters_of(Module& root);
NamedTensors state_of(Module& root);

// Counts a tied tensor once.
int64_t count_elements(const NamedTensors& tensors);

// Each module draws from its own stream, named by its path.
void initialize_modules(Module& root, RandomKey key);

}  // namespace retort
