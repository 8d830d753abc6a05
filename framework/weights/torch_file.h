#pragma once

#include <string>

#include "core/files.h"
#include "weights/named_tensors.h"

namespace retort {

// The state dict in a torch.save file, in the zip format or the one before it. `prefix` only helps to find
// it (see find_state_dict), and stays on the names. No code from the file is run.
NamedTensors read_torch_file(const fs::path& path, const std::string& prefix);

// Writes atomically, for torch.load(weights_only=True). Tied tensors stay tied.
void write_torch_file(const fs::path& path, const NamedTensors& tensors);

}  // namespace retort
