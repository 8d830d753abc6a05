#include "data/sources/cifar_dataset.h"

#include <ATen/ATen.h>
#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "data/formats/byte_stream.h"
#include "data/formats/tar.h"

namespace retort {
namespace {

constexpr int64_t kChannels = 3;
constexpr int64_t kSide = 32;
constexpr int64_t kImageBytes = kChannels * kSide * kSide;

NamedTensors read_whole(const std::vector<fs::path>& files) {
  NamedTensors contents;
  for (const fs::path& file : files) {
    contents[file.filename().string()] = ByteStream(file).read(fs::file_size(file));
  }
  return contents;
}

}  // namespace

std::vector<fs::path> CifarDataset::files_in(const fs::path& folder) const {
  std::vector<fs::path> files;
  for (const std::string& name : record_files()) {
    files.push_back(folder / name);
  }
  if (std::ranges::all_of(files, is_file)) {
    return files;
  }
  const fs::path archive = folder / archive_name();
  return is_file(archive) ? std::vector{archive} : std::vector<fs::path>();
}

Samples CifarDataset::read(const std::vector<fs::path>& files) const {
  const bool is_archive = files.front().filename() == archive_name();
  const NamedTensors contents = is_archive ? read_from_tar(files.front(), record_files()) : read_whole(files);
  const int64_t record_bytes = layout_.label_bytes + kImageBytes;
  std::vector<at::Tensor> images;
  std::vector<at::Tensor> labels;
  for (const std::string& name : record_files()) {
    const std::string origin = ((is_archive ? files.front() : files.front().parent_path()) / name).string();
    const at::Tensor& bytes = contents.at(name);
    if (bytes.numel() == 0 || bytes.numel() % record_bytes != 0) {
      throw Mistake(fmt::format("'{}' is cut short or is not {}: its {} bytes are not whole records of {}",
                                origin, type, bytes.numel(), record_bytes));
    }
    const at::Tensor records = bytes.view({-1, record_bytes});
    images.push_back(records.narrow(1, layout_.label_bytes, kImageBytes));
    labels.push_back(checked_labels(records.select(1, layout_.label_bytes - 1), layout_.num_classes, origin));
  }
  return {{{"inputs", at::cat(images).view({-1, kChannels, kSide, kSide})}, {"labels", at::cat(labels)}},
          layout_.num_classes};
}

}  // namespace retort
