#include "weights/named_tensors.h"

#include "core/dotted_names.h"

namespace retort {

void insert_with_prefix(NamedTensors& into, std::string_view prefix, const NamedTensors& tensors) {
  for (const auto& [name, tensor] : tensors) {
    into[join_path(prefix, name)] = tensor;
  }
}

NamedTensors strip_prefix(const NamedTensors& tensors, std::string_view prefix) {
  NamedTensors stripped;
  for (const auto& [name, tensor] : tensors) {
    if (is_within(name, prefix) && name != prefix) {
      stripped[name.substr(prefix.empty() ? 0 : prefix.size() + 1)] = tensor;
    }
  }
  return stripped;
}

}  // namespace retort
