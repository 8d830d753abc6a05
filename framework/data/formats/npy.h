#pragma once

#include <ATen/core/Tensor.h>

#include <string_view>

namespace retort {

// The array in a NumPy .npy file, as an npz archive holds them. `label` names it in messages.
at::Tensor parse_npy(std::string_view bytes, std::string_view label);

}  // namespace retort
