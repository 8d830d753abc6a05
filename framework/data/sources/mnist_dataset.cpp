#include "data/sources/mnist_dataset.h"

#include <spdlog/fmt/fmt.h>

#include "data/formats/idx.h"

namespace retort {
namespace {

constexpr int64_t kClasses = 10;

}  // namespace

std::vector<std::string> MnistDataset::downloads() const {
  const std::string prefix = is_train() ? "train" : "t10k";
  return {prefix + "-images-idx3-ubyte.gz", prefix + "-labels-idx1-ubyte.gz"};
}

std::vector<fs::path> MnistDataset::files_in(const fs::path& folder) const {
  std::vector<fs::path> files;
  for (const std::string& name : downloads()) {
    const fs::path unpacked = folder / fs::path(name).stem();
    files.push_back(is_file(unpacked) ? unpacked : folder / name);
    if (!is_file(files.back())) {
      return {};
    }
  }
  return files;
}

Samples MnistDataset::read(const std::vector<fs::path>& files) const {
  const at::Tensor images = read_idx(files[0], 3).unsqueeze(1);
  const at::Tensor labels = checked_labels(read_idx(files[1], 1), kClasses, files[1].string());
  if (images.size(0) != labels.size(0)) {
    throw Mistake(fmt::format("'{}' has {} images, but '{}' has {} labels", files[0].string(), images.size(0),
                              files[1].string(), labels.size(0)));
  }
  return {{{"inputs", images}, {"labels", labels}}, kClasses};
}

}  // namespace retort
