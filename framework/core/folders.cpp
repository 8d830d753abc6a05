#include "core/folders.h"

#include <c10/util/ScopeExit.h>
#include <spdlog/fmt/fmt.h>
#include <unistd.h>

namespace retort {
namespace {

fs::path hidden_twin(const fs::path& path) {
  return path.parent_path() / fmt::format(".{}.{}.partial", path.filename().string(), ::getpid());
}

}  // namespace

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) {
    throw Failure(fmt::format("cannot make the folder '{}': {}", folder.string(), error.message()));
  }
}

void write_folder_atomically(const fs::path& folder, const std::function<void(const fs::path&)>& fill) {
  const fs::path partial = hidden_twin(folder);
  const auto tidy = c10::make_scope_exit([&] {
    std::error_code ignored;
    fs::remove_all(partial, ignored);
  });
  try {
    make_folder(partial);
    fill(partial);
    rename_durably(partial, folder);
  } catch (const Failure& failure) {
    throw under_final_name(failure, partial, folder);
  }
}

void move_folder(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::rename(from, to, error);
  if (error && !fs::exists(to)) {
    write_folder_atomically(
        to, [&](const fs::path& folder) { fs::copy(from, folder, fs::copy_options::recursive); });
  }
}

void remove_atomically(const fs::path& path) {
  if (fs::exists(fs::symlink_status(path))) {
    fs::rename(path, hidden_twin(path));
    fs::remove_all(hidden_twin(path));
  }
}

void remove_leftovers(const fs::path& folder) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().filename().string().starts_with('.') && entry.path().extension() == ".partial") {
      fs::remove_all(entry.path());
    }
  }
}

}  // namespace retort
