#pragma once

#include <string>
#include <vector>

#include "core/files.h"
#include "weights/named_tensors.h"

namespace retort {

// The bytes of the named files, from whichever folder of a tar archive, gzipped or not, holds them.
NamedTensors read_from_tar(const fs::path& archive, const std::vector<std::string>& names);

}  // namespace retort
