#pragma once

#include <functional>

#include "core/files.h"

namespace retort {

// Makes a folder and those above it. Not being able to is a Failure that names it.
void make_folder(const fs::path& folder);

// Has `fill` write into a hidden folder, and then gives that the name `folder`, which must be free or an
// empty folder. After a crash or a Failure there is nothing under that name.
void write_folder_atomically(const fs::path& folder, const std::function<void(const fs::path&)>& fill);

// Renames a folder, or copies it whole to another file system. One that is already there is left alone.
void move_folder(const fs::path& from, const fs::path& to);

// After a crash, the file or folder is either whole or hidden.
void remove_atomically(const fs::path& path);

// Removes the hidden files and folders that a crash left in `folder`. No other process may be writing there.
void remove_leftovers(const fs::path& folder);

}  // namespace retort
