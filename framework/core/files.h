#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace retort {

namespace fs = std::filesystem;

// Expands a leading `~` and each `${VAR}`. An unset variable is a Mistake.
fs::path expand_path(std::string_view text);

// $RETORT_CACHE, or `retort` under $XDG_CACHE_HOME or ~/.cache.
fs::path cache_directory();

// The mistake for a path that does not exist, with the nearest name that does.
Mistake missing_path(const fs::path& path);

// A file's bytes. A missing or unreadable file, or one over `size_limit`, is a Mistake.
std::string read_file(const fs::path& path, size_t size_limit = std::string::npos);

// A failure to write `partial`, told of `path`, which is the name that the user knows.
Failure under_final_name(const Failure& failure, const fs::path& partial, const fs::path& path);

// Replaces `path` with the pieces, joined. After a crash or a Failure the old file is still whole.
void write_file_atomically(const fs::path& path, const std::vector<std::string_view>& pieces);
void write_file_atomically(const fs::path& path, std::string_view content);

// Adds to the end of a file, which is created if need be.
void append_to_file(const fs::path& path, std::string_view content);

// Renames a file or folder, and makes the new name survive a power cut.
void rename_durably(const fs::path& from, const fs::path& to);

}  // namespace retort
