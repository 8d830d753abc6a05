#include "data/in_memory_dataset.h"

#include <ATen/ATen.h>
#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "config/keys.h"
#include "core/hash.h"
#include "core/transfer.h"
#include "data/augmentations/augmentation.h"
#include "data/sending.h"

namespace retort {
namespace {

constexpr size_t kMostResidentBytes = size_t{512} << 20U;

// Reads a contiguous tensor's rows as bytes.
class Rows {
 public:
  explicit Rows(const at::Tensor& tensor)
      : bytes_(static_cast<const char*>(tensor.const_data_ptr())), width_(tensor.nbytes() / tensor.size(0)) {}

  std::string_view operator[](int64_t row) const { return {bytes_ + row * width_, width_}; }

 private:
  const char* bytes_;
  size_t width_;
};

// index_select would start a team of threads on each of the loader's workers.
at::Tensor gather(const at::Tensor& tensor, const std::vector<int64_t>& rows) {
  std::vector<int64_t> shape = tensor.sizes().vec();
  shape[0] = std::ssize(rows);
  at::Tensor gathered = at::empty(shape, tensor.options());
  auto* out = static_cast<char*>(gathered.data_ptr());
  const Rows source(tensor);
  for (const int64_t row : rows) {
    out = std::copy_n(source[row].data(), source[row].size(), out);
  }
  return gathered;
}

}  // namespace

void InMemoryDataset::declare(Keys& keys) {
  keys.optional("transforms", transforms_, "applied to each image, in order");
  selection_.declare(keys);
  keys.optional("labels", shows_labels_, "false hides the labels, as if the samples had none");
}

void InMemoryDataset::load() {
  if (samples_) {
    return;
  }
  try {
    std::shared_ptr<const Samples> samples = shared_samples();
    const at::Tensor& inputs = samples->tensors.at("inputs");
    rows_ = selection_.rows(inputs.size(0));
    check_transforms(transforms_, gather(inputs, {0}));
    shown_ = samples->tensors;
    if (!shows_labels_) {
      shown_.erase("labels");
    }
    samples_ = std::move(samples);
  } catch (const Mistake& mistake) {
    throw mistake.at(where);
  }
}

DataInfo InMemoryDataset::info() const {
  if (!samples_) {
    return {};
  }
  return {std::ssize(rows_), samples_->num_classes, samples_->tensors.at("inputs").scalar_type() == at::kByte,
          samples_->knows_all_classes};
}

Batch InMemoryDataset::batch(std::span<const int64_t> indices, RandomKey epoch_key,
                             c10::Device device) const {
  if (!device.is_cpu() && needs_host(transforms_)) {
    return send_all_to(device, batch(indices, epoch_key, c10::kCPU));
  }
  std::vector<int64_t> rows;
  rows.reserve(indices.size());
  for (const int64_t index : indices) {
    rows.push_back(rows_.at(index));
  }
  Batch result{{"ids", send_to(device, at::tensor(at::IntArrayRef(indices.data(), indices.size())))}};
  const bool is_resident = !device.is_cpu() && !resident_on(device).empty();
  for (const auto& [name, tensor] : shown_) {
    result[name] = is_resident ? resident_.at(name).index_select(0, result.at("ids"))
                               : send_to(device, gather(tensor, rows));
  }
  result["inputs"] = apply_transforms(transforms_, result.at("inputs"), indices, epoch_key);
  return result;
}

const NamedTensors& InMemoryDataset::resident_on(c10::Device device) const {
  std::call_once(is_resident_decided_, [&] {
    size_t bytes = 0;
    for (const auto& [name, tensor] : shown_) {
      bytes += Rows(tensor)[0].size() * rows_.size();
    }
    for (const auto& [name, tensor] : bytes <= kMostResidentBytes ? shown_ : NamedTensors{}) {
      resident_[name] = gather(tensor, rows_).to(device);
    }
  });
  return resident_;
}

uint64_t InMemoryDataset::fingerprint() const {
  uint64_t digest = 0;
  for (const auto& [name, tensor] : shown_) {
    const std::string shape = fmt::format("{}", fmt::join(tensor.sizes().slice(1), "x"));
    digest = hash_bytes(fmt::format("{} {} {}", name, c10::toString(tensor.scalar_type()), shape), digest);
    const Rows source(tensor);
    for (const int64_t row : rows_) {
      digest = hash_bytes(source[row], digest);
    }
  }
  return digest;
}

int64_t InMemoryDataset::leaked_into(const Dataset& training) const {
  const auto* other = dynamic_cast<const InMemoryDataset*>(&training);
  if (other == nullptr || other == this || other->samples_ != samples_ || !other->shows_labels_) {
    return 0;
  }
  return selection_.held_out_among(rows_, other->rows_);
}

std::shared_ptr<const Samples> InMemoryDataset::shared_samples() const {
  static std::mutex mutex;
  static std::map<std::vector<std::string>, std::weak_ptr<const Samples>> held;

  const std::vector<fs::path> files = find_files();
  std::vector<std::string> identity = {type, part()};
  for (const fs::path& file : files) {
    identity.push_back(fs::canonical(file).string());
  }
  const std::scoped_lock lock(mutex);
  std::shared_ptr<const Samples> samples = held[identity].lock();
  if (!samples) {
    samples = std::make_shared<const Samples>(read(files));
    held[identity] = samples;
  }
  return samples;
}

}  // namespace retort
