#include "core/files.h"

#include <fcntl.h>
#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <fstream>

#include "core/descriptor.h"
#include "core/environment.h"
#include "core/text.h"

namespace retort {
namespace {

std::string required_variable(const std::string& name) {
  std::string value = first_set({name.c_str()});
  if (value.empty()) {
    throw Mistake(fmt::format("the environment variable {} is not set", name));
  }
  return value;
}

fs::path folder_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

}  // namespace

fs::path expand_path(std::string_view text) {
  std::string expanded;
  if (text == "~" || text.starts_with("~/")) {
    expanded = required_variable("HOME");
    text.remove_prefix(1);
  }
  for (size_t open = text.find("${"); open != std::string_view::npos; open = text.find("${")) {
    const size_t close = text.find('}', open);
    if (close == std::string_view::npos) {
      throw Mistake("this path has '${' with no closing '}'");
    }
    expanded += text.substr(0, open);
    expanded += required_variable(std::string(text.substr(open + 2, close - open - 2)));
    text.remove_prefix(close + 1);
  }
  return expanded.append(text);
}

fs::path cache_directory() {
  if (std::string own = first_set({"RETORT_CACHE"}); !own.empty()) {
    return own;
  }
  const std::string shared = first_set({"XDG_CACHE_HOME"});
  return (shared.empty() ? expand_path("~/.cache") : fs::path(shared)) / "retort";
}

Mistake missing_path(const fs::path& path) {
  std::error_code ignored;
  fs::path missing = path;
  while (missing.has_relative_path() && missing.has_parent_path() &&
         !fs::exists(missing.parent_path(), ignored)) {
    missing = missing.parent_path();
  }
  std::vector<std::string> siblings;
  for (const auto& entry : fs::directory_iterator(folder_of(missing), ignored)) {
    siblings.push_back(entry.path().filename().string());
  }
  std::ranges::sort(siblings);
  const std::string hint = suggest(missing.filename().string(), siblings);
  return Mistake(fmt::format("'{}' does not exist", path.string()),
                 hint.empty() ? "" : fmt::format("in '{}', {}", folder_of(missing).string(), hint));
}

std::string read_file(const fs::path& path, size_t size_limit) {
  std::error_code error;
  if (!fs::exists(path, error) && !error) {
    throw missing_path(path);
  }
  if (fs::is_directory(path, error)) {
    throw Mistake(fmt::format("'{}' is a folder, not a file", path.string()));
  }
  std::ifstream stream(path, std::ios::binary);
  std::string content;
  std::array<char, 1U << 16U> chunk{};
  while (stream.read(chunk.data(), chunk.size()) || stream.gcount() > 0) {
    content.append(chunk.data(), static_cast<size_t>(stream.gcount()));
    if (content.size() > size_limit) {
      throw Mistake(fmt::format("'{}' is larger than the limit of {} bytes", path.string(), size_limit));
    }
  }
  if (!stream.eof()) {
    throw Mistake(fmt::format("cannot read '{}': {}", path.string(), std::generic_category().message(errno)));
  }
  return content;
}

Failure under_final_name(const Failure& failure, const fs::path& partial, const fs::path& path) {
  std::string message = failure.what();
  if (const size_t at = message.find(partial.string()); at != std::string::npos) {
    message.replace(at, partial.string().size(), path.string());
  }
  return Failure(message);
}

void write_file_atomically(const fs::path& path, const std::vector<std::string_view>& pieces) {
  // No two processes or threads share a partial file.
  static std::atomic<uint64_t> writes = 0;
  const fs::path partial =
      folder_of(path) / fmt::format(".{}.{}-{}.partial", path.filename().string(), ::getpid(), ++writes);
  try {
    const Descriptor file(partial, O_WRONLY | O_CREAT | O_TRUNC);
    for (const std::string_view piece : pieces) {
      file.write(piece);
    }
    file.sync();
    rename_durably(partial, path);
  } catch (const Failure& failure) {
    std::error_code ignored;
    fs::remove(partial, ignored);
    throw under_final_name(failure, partial, path);
  }
}

void write_file_atomically(const fs::path& path, std::string_view content) {
  write_file_atomically(path, std::vector{content});
}

void append_to_file(const fs::path& path, std::string_view content) {
  Descriptor(path, O_WRONLY | O_CREAT | O_APPEND).write(content);
}

void rename_durably(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::rename(from, to, error);
  if (error) {
    throw Failure(fmt::format("cannot write '{}': {}", to.string(), error.message()));
  }
  Descriptor(folder_of(to), O_RDONLY | O_DIRECTORY).sync();
}

}  // namespace retort
