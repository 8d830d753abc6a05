#include "data/images/folder_walk.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/log.h"
#include "core/text.h"

namespace retort {
namespace {

using namespace std::string_view_literals;

constexpr std::array kImageExtensions = {"jpg"sv, "jpeg"sv, "jpe"sv, "jfif"sv, "png"sv, "webp"sv};
constexpr std::array kOtherImageExtensions = {"avif"sv, "bmp"sv, "gif"sv, "heic"sv, "heif"sv,
                                              "jxl"sv,  "pgm"sv, "ppm"sv, "tif"sv,  "tiff"sv};
constexpr std::array kSystemFolders = {"__MACOSX"sv,   "__pycache__"sv,  "@eaDir"sv,
                                       "lost+found"sv, "$RECYCLE.BIN"sv, "System Volume Information"sv};

std::string extension_of(std::string_view name) {
  const size_t dot = name.rfind('.');
  return dot == std::string_view::npos ? "" : lower_case(name.substr(dot + 1));
}

std::string name_within(const std::string& folder, const std::string& name) {
  return folder.empty() ? name : folder + '/' + name;
}

bool leads_back_up(const fs::path& link) {
  const fs::path target = fs::canonical(link);
  return std::ranges::mismatch(target, fs::canonical(link.parent_path())).in1 == target.end();
}

}  // namespace

bool has_image_extension(std::string_view name) {
  return std::ranges::contains(kImageExtensions, extension_of(name));
}

FolderWalk::FolderWalk(fs::path root) : root_(std::move(root)) {
  std::error_code error;
  if (!fs::exists(root_, error) && !error) {
    throw missing_path(root_);
  }
  if (!fs::is_directory(root_, error) && !error) {
    throw Mistake(fmt::format("'{}' is a file, not a folder", root_.string()));
  }
}

FolderWalk::Entries FolderWalk::entries_of(const std::string& folder) {
  Entries entries;
  try {
    for (const fs::directory_entry& entry : fs::directory_iterator(root_ / folder)) {
      std::string name = entry.path().filename().string();
      if (name.starts_with('.') || std::ranges::contains(kSystemFolders, name)) {
        continue;
      }
      std::error_code broken_link;  // Under an image's name it is kept, so that it will be reported.
      if (entry.is_directory(broken_link)) {
        if (!entry.is_symlink() || !leads_back_up(entry.path())) {
          entries.folders.push_back(std::move(name));
        }
      } else if (has_image_extension(name)) {
        entries.images.push_back(std::move(name));
      } else if (std::ranges::contains(kOtherImageExtensions, extension_of(name)) && unsupported_++ == 0) {
        first_unsupported_ = name_within(folder, name);
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw Mistake(fmt::format("cannot list '{}': {}", (root_ / folder).string(), error.code().message()));
  }
  std::ranges::sort(entries.images);
  std::ranges::sort(entries.folders);
  return entries;
}

void FolderWalk::collect(const std::string& folder, PathList& paths) {
  // A folder sorts before all that is in it, so taking the first that waits gives them in order.
  std::set<std::string> waiting = {folder};
  std::set<fs::path> visited;
  while (!waiting.empty()) {
    const std::string current = waiting.extract(waiting.begin()).value();
    std::error_code unlistable;
    if (!visited.insert(fs::canonical(root_ / current, unlistable)).second && !unlistable) {
      continue;
    }
    const Entries entries = entries_of(current);
    for (const std::string& name : entries.images) {
      paths.add(name_within(current, name));
    }
    for (const std::string& name : entries.folders) {
      waiting.insert(name_within(current, name));
    }
  }
}

void FolderWalk::finish(int64_t images_found) const {
  const std::string passed_over = unsupported_ == 0
                                      ? ""
                                      : fmt::format("{} in another format, such as '{}', cannot be read",
                                                    unsupported_, first_unsupported_);
  if (images_found == 0) {
    throw Mistake(fmt::format("'{}' has no JPEG, PNG or WebP files", root_.string()), passed_over);
  }
  if (unsupported_ > 0) {
    log_warning(fmt::format("of the images in '{}', {}", root_.string(), passed_over));
  }
}

std::vector<fs::path> list_image_files(const fs::path& folder) {
  FolderWalk walk(folder);
  PathList paths;
  walk.collect("", paths);
  walk.finish(paths.size());
  std::vector<fs::path> files;
  files.reserve(paths.size());
  for (int64_t index = 0; index < paths.size(); ++index) {
    files.push_back(folder / paths[index]);
  }
  return files;
}

}  // namespace retort
