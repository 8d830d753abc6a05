#pragma once

#include <string>
#include <string_view>

#include "core/files.h"

namespace retort {

bool is_utf8(std::string_view text);

// A text file as UTF-8 with no byte-order mark. It may be in UTF-16, if it has the mark. Any other encoding
// is a Mistake that names the line.
std::string read_text_file(const fs::path& path);

}  // namespace retort
