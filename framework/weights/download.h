#pragma once

#include <string>

#include "core/files.h"
#include "weights/http.h"

namespace retort {

// Makes `destination` hold the file at `url`, unless it is already there. An empty `sha256` is not checked.
// Several processes may ask for one file at once, and a partial file never gets the final name.
void download(const std::string& url, const fs::path& destination, const std::string& sha256 = {});

// The same, for a cache whose users agree on a lock file.
void download(const HttpRequest& request, const fs::path& destination, const std::string& sha256,
              const fs::path& lock_file);

// A Mistake unless the file has this checksum. An empty `sha256` is not checked.
void check_sha256(const fs::path& file, const std::string& sha256);

// Makes the folders that a file needs. It is a Failure if they cannot be made.
void create_parent_folders(const fs::path& file);

}  // namespace retort
