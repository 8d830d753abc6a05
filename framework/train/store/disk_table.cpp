#include "train/store/disk_table.h"

#include <ATen/ATen.h>
#include <fcntl.h>
#include <unistd.h>

#include "config/building.h"
#include "config/codec.h"
#include "core/folders.h"

namespace retort {
namespace {

constexpr int64_t kStoreFormat = 1;
constexpr std::string_view kTablePrefix = "table-";
constexpr const char* kRemedy = "delete that folder, or give `teacher_store` another `path`";

int64_t size_of_store(const fs::path& store) {
  int64_t bytes = 0;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(store, error)) {
    for (const char* name : {"keys", "rows"}) {
      const auto size = static_cast<int64_t>(fs::file_size(entry.path() / name, error));
      bytes += !error && entry.path().filename().string().starts_with(kTablePrefix) ? size : 0;
    }
  }
  // Checkpoints may need the same disk.
  if (std::cmp_greater(bytes, fs::space(store, error).available)) {
    throw Failure("it has taken half of the room that the disk had");
  }
  return bytes;
}

void make_table(const fs::path& folder, const TableLabel& label) {
  make_folder(folder.parent_path());
  const Descriptor lock(folder.parent_path() / "lock", O_RDWR | O_CREAT);
  lock.lock(/*wait=*/true);
  if (fs::exists(folder)) {
    return;
  }
  write_folder_atomically(folder, [&](const fs::path& partial) {
    write_file_atomically(partial / "info.yaml", to_yaml(map_of({{"format", tree_of(kStoreFormat)},
                                                                 {"contents", label.contents},
                                                                 {"witness", tree_of(label.witness)}})));
    write_file_atomically(partial / "keys", "");
    write_file_atomically(partial / "rows", "");
  });
}

void check_table(const fs::path& folder, const TableLabel& label) {
  const fs::path file = folder / "info.yaml";
  std::vector<double> witness;
  int64_t format = 0;
  try {
    const ConfigNode info = parse_yaml(read_file(file, kConfigByteLimit), file.string());
    const auto entry = [&](const char* key) {
      return info.find(key) != nullptr ? *info.find(key) : ConfigNode();
    };
    format = read_as<int64_t>(entry("format"));
    witness = format == kStoreFormat ? read_as<std::vector<double>>(entry("witness")) : witness;
  } catch (const Mistake& mistake) {
    throw Mistake(fmt::format("'{}' is damaged: {}", folder.string(), mistake.what()), kRemedy);
  }
  if (format != kStoreFormat) {
    throw Mistake(
        fmt::format("'{}' has format {}, and this release reads {}", folder.string(), format, kStoreFormat),
        "use the release that wrote it, or give `teacher_store` another `path`");
  }
  const at::Tensor now = at::tensor(label.witness);
  if (witness.size() != label.witness.size() ||
      (at::tensor(witness) - now).norm().item<double>() > label.tolerance * now.norm().item<double>()) {
    throw Mistake(fmt::format("'{}' was filled by a teacher with the same weights but other outputs, so the "
                              "model's code has changed",
                              folder.string()),
                  kRemedy);
  }
}

}  // namespace

std::unique_ptr<RowTable> open_disk_table(const fs::path& store, const TableLabel& label, int64_t max_bytes) {
  const fs::path folder = store / fmt::format("{}{:016x}", kTablePrefix, label.identity);
  if (!fs::exists(folder)) {
    make_table(folder, label);
  }
  check_table(folder, label);
  const bool is_writable = ::access((folder / "rows").c_str(), W_OK) == 0;
  return std::make_unique<RowTable>(TableFiles{folder / "keys", folder / "rows", store / "lock", is_writable,
                                               [store](int64_t /*own*/) { return size_of_store(store); }},
                                    label.identity, label.width, max_bytes);
}

}  // namespace retort
