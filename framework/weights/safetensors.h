#pragma once

#include <string>

#include "core/files.h"
#include "weights/named_tensors.h"

namespace retort {

// The tensors view the mapped file, so they cost nothing until used. Changing them does not change the
// file, and they outlive its removal or atomic replacement.
NamedTensors read_safetensors(const fs::path& path);

// Writes atomically. A tied tensor is written under each of its names.
void write_safetensors(const fs::path& path, const NamedTensors& tensors);

// The bytes of such a file: a snapshot that later changes to the tensors leave alone.
std::string encode_safetensors(const NamedTensors& tensors);

}  // namespace retort
