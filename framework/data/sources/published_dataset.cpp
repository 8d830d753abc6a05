#include "data/sources/published_dataset.h"

#include <spdlog/fmt/ranges.h>

#include "config/keys.h"
#include "core/log.h"
#include "weights/download.h"

namespace retort {

void PublishedDataset::declare(Keys& keys) {
  keys.optional("root", root_,
                "the folder with the files, or to download them into; the data cache by default");
  keys.required("split", split_, "which of the publisher's two parts to read").one_of({"train", "test"});
  InMemoryDataset::declare(keys);
}

bool PublishedDataset::is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

at::Tensor PublishedDataset::checked_labels(const at::Tensor& bytes, int64_t num_classes,
                                            std::string_view origin) {
  at::Tensor labels = bytes.to(at::kLong);
  if (const auto highest = labels.max().item<int64_t>(); highest >= num_classes) {
    throw Mistake(fmt::format("'{}' holds the label {}, but this dataset has {} classes", origin, highest,
                              num_classes));
  }
  return labels;
}

std::vector<fs::path> PublishedDataset::find_files() const {
  const bool has_root = !root_.value.empty();
  if (auto files = has_root ? files_in_root() : std::vector<fs::path>(); !files.empty()) {
    return files;
  }
  const fs::path cache = cache_directory() / "data" / type;
  for (const fs::path& folder : {cache, publication_.system_folder}) {
    if (auto files = folder.empty() ? std::vector<fs::path>() : files_under(folder); !files.empty()) {
      if (has_root) {
        log_warning(fmt::format("'{}' lacks the {} files of {}, so those in '{}' are used",
                                root_.value.string(), split_, type, folder.string()));
      }
      return files;
    }
  }
  return download_into(has_root ? root_.value : cache);
}

std::vector<fs::path> PublishedDataset::files_under(const fs::path& folder) const {
  // The subfolder goes first: MNIST and Fashion-MNIST name their files alike, and only it tells them apart.
  const std::vector<fs::path> files = files_in(folder / publication_.subfolder);
  return files.empty() ? files_in(folder) : files;
}

std::vector<fs::path> PublishedDataset::files_in_root() const {
  std::error_code ignored;
  if (!fs::exists(root_.value, ignored)) {
    throw missing_path(root_.value).at(root_.where);
  }
  if (!fs::is_directory(root_.value, ignored)) {
    throw Mistake(root_.where, fmt::format("'{}' is a file", root_.value.string()),
                  "name the folder that holds it");
  }
  std::vector<fs::path> files = files_under(root_.value);
  const fs::path& pickled = publication_.pickled_folder;
  if (files.empty() && !pickled.empty() &&
      (fs::exists(root_.value / pickled, ignored) || fs::canonical(root_.value).filename() == pickled)) {
    log_warning(
        fmt::format("'{}' has only the Python version of {}, which Retort does not read; "
                    "the binary version is used instead",
                    root_.value.string(), type));
  }
  return files;
}

// Files go into the subfolder, so that datasets whose files are named alike can share a root.
std::vector<fs::path> PublishedDataset::download_into(const fs::path& folder) const {
  const fs::path destination = folder / publication_.subfolder;
  log_info("{} is not on this machine; fetching it into '{}'", type, destination.string());
  for (const std::string& name : downloads()) {
    try {
      download(publication_.url + name, destination / name, publication_.checksums.at(name));
    } catch (const Unreachable& error) {
      throw Unreachable(fmt::format("{}\n  without a network, put {} into '{}' yourself", error.what(),
                                    fmt::join(downloads(), " and "), folder.string()));
    }
  }
  std::vector<fs::path> files = files_in(destination);
  if (files.empty()) {
    throw Mistake(fmt::format("'{}' has folders in place of the files of {}", destination.string(), type));
  }
  return files;
}

}  // namespace retort
