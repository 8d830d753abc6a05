#pragma once

#include <string_view>

namespace retort {

enum class FileFormat { kSafetensors, kShardIndex, kTorchZip, kTorchLegacy };

// Tells weights files apart by their first bytes. Anything else is a Mistake that says what it seems to be.
FileFormat detect_format(std::string_view bytes);

}  // namespace retort
