#include "weights/checkpoint.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <map>

#include "config/document.h"
#include "config/keys.h"
#include "core/folders.h"
#include "core/hash.h"
#include "core/log.h"
#include "core/text.h"
#include "weights/safetensors.h"
#include "weights/shared_bytes.h"

namespace retort {
namespace {

constexpr std::string_view kNamePrefix = "step-";
constexpr const char* kInfoFile = "info.yaml";
constexpr const char* kStateFile = "state.safetensors";
constexpr const char* kChecksumsFile = "checksums";

// As `xxhsum -H3` prints it.
std::string checksum_line(const std::string& file, std::string_view bytes) {
  return fmt::format("XXH3_{:016x}  {}\n", hash_bytes(bytes), file);
}

// A later format may differ in everything else, and must not be taken for damage.
void refuse_later_format(const fs::path& folder) {
  std::optional<int64_t> format;
  Mistakes().attempt({}, [&] {
    format = parse_integer(parse_yaml(read_file(folder / kInfoFile, kConfigByteLimit), {}).text_of("format"));
  });
  if (format > kCheckpointFormat) {
    throw Mistake(fmt::format("'{}' has checkpoint format {}, and this Retort reads formats up to {}",
                              folder.string(), format.value_or(0), kCheckpointFormat),
                  "use the release that wrote it, or a later one");
  }
}

}  // namespace

Damage::Damage(const fs::path& folder, const std::string& cause)
    : Mistake(fmt::format("the checkpoint '{}' is damaged: {}", folder.string(), cause)),
      folder_(std::make_shared<fs::path>(folder)) {}

Checkpoint::Checkpoint(fs::path folder) : folder_(std::move(folder)) {
  refuse_later_format(folder_);
  info_ = read_as<CheckpointInfo>(read_yaml(kInfoFile));
}

std::string Checkpoint::identity() const {
  return hash_text(hash_bytes(read_file(folder_ / kChecksumsFile)));
}

NamedTensors Checkpoint::state() const {
  verify(kStateFile);
  return read_safetensors(folder_ / kStateFile);
}

void Checkpoint::verify(const std::string& file) const {
  for (const std::string& needed : {file, std::string(kChecksumsFile)}) {
    if (!fs::exists(folder_ / needed)) {
      throw Damage(folder_, needed + " is missing");
    }
  }
  if (!read_file(folder_ / kChecksumsFile).contains(checksum_line(file, map_file(folder_ / file).view))) {
    throw Damage(folder_, file + " does not match its checksum");
  }
}

ConfigNode Checkpoint::read_yaml(const std::string& file) const {
  verify(file);
  ConfigNode root = parse_yaml(read_file(folder_ / file), (folder_ / file).string());
  assign_paths(root);
  return root;
}

std::string checkpoint_name(int64_t step) { return fmt::format("{}{:08}", kNamePrefix, step); }

void write_checkpoint(const fs::path& parent, const Snapshot& snapshot) {
  const std::string info = to_yaml(snapshot.info.tree());
  const std::string config = to_yaml(snapshot.config);
  const std::string inputs = to_yaml(snapshot.inputs);
  const std::map<std::string, std::string_view> files{{kInfoFile, info},
                                                      {kStateFile, snapshot.encoded_state},
                                                      {"config.yaml", config},
                                                      {"inputs.yaml", inputs}};
  write_folder_atomically(parent / checkpoint_name(snapshot.info.step), [&](const fs::path& folder) {
    std::string checksums;
    for (const auto& [file, bytes] : files) {
      write_file_atomically(folder / file, bytes);
      checksums += checksum_line(file, bytes);
    }
    write_file_atomically(folder / kChecksumsFile, checksums);
  });
}

std::vector<fs::path> checkpoint_folders(const fs::path& parent) {
  std::map<int64_t, fs::path> by_step;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(parent, ignored)) {
    const std::string name = entry.path().filename().string();
    const auto step = parse_integer(name.substr(std::min(name.size(), kNamePrefix.size())));
    if (step && name == checkpoint_name(*step)) {
      by_step[*step] = entry.path();
    }
  }
  std::vector<fs::path> folders;
  folders.reserve(by_step.size());
  for (const auto& [step, folder] : by_step) {
    folders.push_back(folder);
  }
  return folders;
}

std::vector<Checkpoint> list_checkpoints(const fs::path& parent) {
  std::vector<Checkpoint> checkpoints;
  for (const fs::path& folder : checkpoint_folders(parent)) {
    try {
      checkpoints.emplace_back(folder);
    } catch (const Damage& damage) {
      log_warning(damage.what());
    }
  }
  return checkpoints;
}

std::vector<Checkpoint> ranked_by_score(std::vector<Checkpoint> checkpoints, const std::string& model) {
  std::erase_if(checkpoints, [&](const Checkpoint& each) { return each.info().score_of(model) == nullptr; });
  std::ranges::stable_sort(checkpoints, std::greater{},
                           [&](const Checkpoint& each) { return each.info().score_of(model)->merit(); });
  return checkpoints;
}

}  // namespace retort
