#pragma once

#include "nn/module.h"

namespace retort {

struct PlacedModule {
  std::string path;
  Module* module;
};

// `root`, whose path is empty, and all modules under it, parents first.
std::vector<PlacedModule> modules_of(Module& root);

// These go by PyTorch's dotted names. The tensors are the module's own, not copies.
NamedTensors parameters_of(Module& root);
NamedTensors state_of(Module& root);

// Counts a tied tensor once.
int64_t count_elements(const NamedTensors& tensors);

// Each module draws from its own stream, named by its path.
void initialize_modules(Module& root, RandomKey key);

}  // namespace retort
