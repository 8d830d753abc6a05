#include "weights/weights_file.h"

#include <nlohmann/json.hpp>
#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>
#include <unistd.h>

#include <set>

#include "weights/file_format.h"
#include "weights/safetensors.h"
#include "weights/shared_bytes.h"
#include "weights/tensor_names.h"
#include "weights/torch_file.h"

namespace retort {
namespace {

using FilesByTensor = std::map<std::string, std::string>;

constexpr size_t kLargestIndex = 32'000'000;

FileFormat format_of(const fs::path& path) {
  const SharedBytes file = map_file(path);
  return naming_file(path, [&] { return detect_format(file.view); });
}

FilesByTensor read_index(const fs::path& path) {
  FilesByTensor files;
  try {
    nlohmann::json::parse(read_file(path, kLargestIndex)).at("weight_map").get_to(files);
  } catch (const nlohmann::json::exception&) {
    throw unreadable(path, Mistake("it is not an index of shards, which is JSON with a 'weight_map'"));
  }
  for (const auto& [name, file] : files) {
    if (file.empty() || file.starts_with('.') || file.contains('/')) {
      throw unreadable(path, Mistake(fmt::format("the shard '{}' is not a file in the same folder", file)));
    }
  }
  return files;
}

NamedTensors read_one_file(const fs::path& path, const std::string& prefix) {
  const FileFormat format = format_of(path);
  return format == FileFormat::kTorchZip || format == FileFormat::kTorchLegacy ? read_torch_file(path, prefix)
                                                                               : read_safetensors(path);
}

NamedTensors read_shards(const fs::path& index) {
  std::map<std::string, NamedTensors> shards;
  NamedTensors tensors;
  for (const auto& [name, file] : read_index(index)) {
    if (!shards.contains(file)) {
      shards[file] = read_one_file(index.parent_path() / file, {});
    }
    if (!shards[file].contains(name)) {
      throw unreadable(index,
                       Mistake(fmt::format("it puts '{}' in '{}', which has no such tensor", name, file)));
    }
    tensors[name] = shards[file][name];
  }
  return tensors;
}

fs::path weights_in(const fs::path& folder) {
  for (const std::string_view name : kWeightsFileNames) {
    if (::access((folder / name).c_str(), F_OK) == 0) {
      return folder / name;
    }
  }
  throw Mistake(fmt::format("the folder '{}' holds no weights", folder.string()),
                fmt::format("name the file, or call it one of: {}", fmt::join(kWeightsFileNames, ", ")));
}

}  // namespace

NamedTensors read_weights_file(const fs::path& path) { return read_weights_file(path, {}); }

NamedTensors read_weights_file(const fs::path& path, const std::string& prefix) {
  std::error_code ignored;
  const fs::path file = fs::is_directory(path, ignored) ? weights_in(path) : path;
  const NamedTensors tensors =
      format_of(file) == FileFormat::kShardIndex ? read_shards(file) : read_one_file(file, prefix);
  return naming_file(file, [&] { return take_plain_names(tensors, prefix); });
}

void write_weights_file(const fs::path& path, const NamedTensors& tensors) {
  if (path.extension() == ".safetensors") {
    write_safetensors(path, tensors);
  } else if (path.extension() == ".pt" || path.extension() == ".pth") {
    write_torch_file(path, tensors);
  } else {
    throw Mistake(fmt::format("cannot tell which format '{}' should have", path.string()),
                  "end its name with .safetensors, .pt or .pth");
  }
}

std::vector<std::string> shard_names(const fs::path& path) {
  std::set<std::string> names;
  if (format_of(path) == FileFormat::kShardIndex) {
    for (const auto& [tensor, file] : read_index(path)) {
      names.insert(file);
    }
  }
  return {names.begin(), names.end()};
}

}  // namespace retort
