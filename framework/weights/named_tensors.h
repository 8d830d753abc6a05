#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <string>
#include <string_view>

namespace retort {

// The form of all state, and of a batch. Tied weights are one tensor under several names.
using NamedTensors = std::map<std::string, at::Tensor>;

// Adds each of `tensors` to `into` as "<prefix>.<name>".
void insert_with_prefix(NamedTensors& into, std::string_view prefix, const NamedTensors& tensors);

// The tensors under "<prefix>.", with that removed from their names.
NamedTensors strip_prefix(const NamedTensors& tensors, std::string_view prefix);

}  // namespace retort
