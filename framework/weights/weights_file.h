#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "core/files.h"
#include "weights/named_tensors.h"

namespace retort {

// What a folder's weights may be called, in order of preference.
inline constexpr std::array<std::string_view, 5> kWeightsFileNames{
    "model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json",
    "model.pt"};

// Reads a safetensors file, an index of shards or a torch.save file, told apart by content; or a folder
// that holds one. A torch.save file's state dict is found among whatever was saved beside it.
NamedTensors read_weights_file(const fs::path& path);

// The tensors under `prefix`, without it. In a torch.save file it may also name one of several state dicts.
NamedTensors read_weights_file(const fs::path& path, const std::string& prefix);

// Writes atomically, as .safetensors, .pt or .pth.
void write_weights_file(const fs::path& path, const NamedTensors& tensors);

// The files that an index names, relative to its folder. Empty for weights that are not sharded.
std::vector<std::string> shard_names(const fs::path& path);

}  // namespace retort
