#pragma once

#include <string>

#include "weights/named_tensors.h"

namespace retort {

// The tensor of this name and shape, or a Mistake.
const at::Tensor& saved_tensor(const NamedTensors& state, const std::string& name, at::IntArrayRef shape);

at::Tensor count_tensor(int64_t count);
int64_t saved_count(const NamedTensors& state, const std::string& name);

at::Tensor number_tensor(double number);
double saved_number(const NamedTensors& state, const std::string& name);

}  // namespace retort
