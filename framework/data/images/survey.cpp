#include "data/images/survey.h"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>
#include <sys/stat.h>

#include <array>
#include <fstream>
#include <map>
#include <mutex>
#include <ranges>

#include "core/folders.h"
#include "core/hash.h"
#include "core/log.h"
#include "data/images/image_file.h"
#include "data/parallel.h"

namespace retort {
namespace {

constexpr size_t kFewestFilesRemembered = 1000;
constexpr size_t kMostSkippedShown = 10;
constexpr int64_t kFilesBetweenStatuses = 1024;

using Faults = std::map<int64_t, std::string>;

Faults find_faults(const Listing& listing, std::span<const int64_t> rows) {
  Faults faults;
  std::mutex mutex;
  for_each_in_parallel(std::ssize(rows), [&](int64_t index) {
    if (index % kFilesBetweenStatuses == 0) {
      show_status(fmt::format("checking {} images: {}%", rows.size(), 100 * index / std::ssize(rows)));
    }
    try {
      ImageFile file(listing.path_of(rows[index]), /*turns_upright=*/false);
      file.decode({{}, file.size()}, /*wants_colour=*/true);
    } catch (const Unreadable& fault) {
      const std::scoped_lock lock(mutex);
      faults[rows[index]] = fault.what();
    }
  });
  show_status({});
  return faults;
}

fs::path verdict_file(const Listing& listing, std::span<const int64_t> rows) {
  uint64_t digest = 0;
  for (const auto [row, stamp] : std::views::zip(rows, stamp_files(listing, rows))) {
    digest = hash_bytes(fmt::format("{} {}", row, stamp.version), digest);
  }
  return cache_directory() / "unreadable" / hash_text(digest);
}

// The files that failed before are tried again, which also tells why they fail.
Faults find_or_recall_faults(const Listing& listing, std::span<const int64_t> rows) {
  const fs::path verdict = verdict_file(listing, rows);
  if (std::ifstream known(verdict); known) {
    return find_faults(listing, std::views::istream<int64_t>(known) | std::views::filter([&](int64_t row) {
                                  return std::ranges::binary_search(rows, row);
                                }) | std::ranges::to<std::vector>());
  }
  log_info("checking the {} images of '{}', once", rows.size(), listing.source.string());
  Faults faults = find_faults(listing, rows);
  try {
    make_folder(verdict.parent_path());
    write_file_atomically(verdict, fmt::format("{}\n", fmt::join(faults | std::views::keys, "\n")));
  } catch (const Failure& failure) {
    log_warning(fmt::format("the images will be checked again next time: {}", failure.what()));
  }
  return faults;
}

}  // namespace

std::vector<FileStamp> stamp_files(const Listing& listing, std::span<const int64_t> rows) {
  std::vector<FileStamp> stamps(rows.size());
  for_each_in_parallel(std::ssize(rows), [&](int64_t index) {
    struct stat status{};
    if (::stat(listing.path_of(rows[index]).c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
      const std::array<int64_t, 4> facts = {static_cast<int64_t>(status.st_ino), status.st_size,
                                            status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
      stamps[index] = {status.st_size,
                       hash_bytes({reinterpret_cast<const char*>(facts.data()), sizeof(facts)})};
    }
  });
  return stamps;
}

std::vector<int64_t> readable_rows(const Listing& listing, std::span<const int64_t> rows) {
  const Faults faults = rows.size() < kFewestFilesRemembered ? find_faults(listing, rows)
                                                             : find_or_recall_faults(listing, rows);
  size_t told = 0;
  for (const auto& [row, fault] : faults) {
    (told++ < kMostSkippedShown ? log_line
                                : log_quietly)(fmt::format("skipping {}: {}", listing.describe(row), fault));
  }
  const std::string count = fmt::format("{} of the {} images in '{}' cannot be read", faults.size(),
                                        rows.size(), listing.source.string());
  if (faults.size() == rows.size()) {
    throw Mistake(count);
  }
  if (!faults.empty()) {
    log_warning(count + ", and are skipped");
  }
  return rows | std::views::filter([&](int64_t row) { return !faults.contains(row); }) |
         std::ranges::to<std::vector>();
}

}  // namespace retort
