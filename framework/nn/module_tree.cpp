#include "nn/module_tree.h"

#include "core/dotted_names.h"
#include "nn/tensor_set.h"

namespace retort {
namespace {

void collect(const std::string& path, Module& module, std::vector<PlacedModule>& found) {
  found.push_back({path, &module});
  for (const Module::Child& child : module.children()) {
    collect(join_path(path, child.name), *child.module, found);
  }
}

}  // namespace

std::vector<PlacedModule> modules_of(Module& root) {
  std::vector<PlacedModule> found;
  collect({}, root, found);
  return found;
}

std::string tensor_path(const std::string& path, const std::string& own_name) {
  if (!own_name.starts_with(kInParent)) {
    return join_path(path, own_name);
  }
  return path.substr(0, path.rfind('.') + 1) + own_name.substr(kInParent.size());
}

NamedTensors parameters_of(Module& root) {
  NamedTensors parameters;
  for (const auto& [path, module] : modules_of(root)) {
    for (const auto& [name, tensor] : module->own_parameters()) {
      parameters[tensor_path(path, name)] = tensor;
    }
  }
  return parameters;
}

NamedTensors state_of(Module& root) {
  NamedTensors state = parameters_of(root);
  for (const auto& [path, module] : modules_of(root)) {
    insert_with_prefix(state, path, module->own_buffers());
  }
  return state;
}

int64_t count_elements(const NamedTensors& tensors) {
  TensorSet counted;
  int64_t total = 0;
  for (const auto& [name, tensor] : tensors) {
    total += counted.insert(tensor) ? tensor.numel() : 0;
  }
  return total;
}

void initialize_modules(Module& root, RandomKey key) {
  const at::NoGradGuard no_gradients;
  for (const auto& [path, module] : modules_of(root)) {
    module->initialize(key.child(path).generator());
  }
}

}  // namespace retort
