#pragma once

#include <ATen/core/Tensor.h>

#include "core/files.h"

namespace retort {

// Reads an idx file of bytes, gzipped or not, which must have this many dimensions.
at::Tensor read_idx(const fs::path& path, uint32_t dimensions);

}  // namespace retort
