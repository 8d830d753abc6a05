#include "nn/composition.h"

namespace retort {

Value run_in_order(std::span<const Module::Child> modules, Value value) {
  for (const Module::Child& child : modules) {
    value = (*child.module)(value);
  }
  return value;
}

Module& parent_for(Module& root, const std::string& path) {
  const size_t dot = path.find('.');
  if (dot == std::string::npos) {
    return root;
  }
  const std::string name = path.substr(0, dot);
  const auto child = std::ranges::find(root.children(), name, &Module::Child::name);
  return parent_for(child != root.children().end() ? *child->module : root.add<Sequential>(name),
                    path.substr(dot + 1));
}

}  // namespace retort
