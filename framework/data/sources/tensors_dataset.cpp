#include "data/sources/tensors_dataset.h"

#include <ATen/ATen.h>
#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include "config/keys.h"
#include "core/log.h"
#include "core/text.h"
#include "data/formats/npy.h"
#include "weights/safetensors.h"
#include "weights/zip_archive.h"

namespace retort {
namespace {

constexpr int64_t kIgnoredLabel = -100;

bool is_used(std::string_view name) { return name == "inputs" || name == "labels" || name == "mask"; }

// Arrays that are not used are listed but not read, since they may hold text or Python objects.
NamedTensors read_npz(const fs::path& path) {
  const ZipArchive archive(path);
  NamedTensors arrays;
  for (const std::string& entry : archive.names()) {
    const std::string name = fs::path(entry).replace_extension().string();
    arrays[name] = is_used(name)
                       ? parse_npy(archive.view(entry).view, fmt::format("'{}' in '{}'", name, path.string()))
                       : at::Tensor();
  }
  return arrays;
}

NamedTensors read_arrays(const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  if (extension != ".npz" && extension != ".safetensors") {
    throw Mistake(fmt::format("'{}' is not a .safetensors or .npz file", path.string()),
                  "save the arrays with numpy.savez(path, inputs=..., labels=...)");
  }
  NamedTensors arrays = extension == ".npz" ? read_npz(path) : read_safetensors(path);
  std::vector<std::string> unused;
  for (const auto& [name, array] : arrays) {
    if (!is_used(name)) {
      unused.push_back(name);
    }
  }
  if (!arrays.contains("inputs")) {
    throw Mistake(
        fmt::format("'{}' has no array named 'inputs'", path.string()),
        unused.empty() ? "" : fmt::format("rename the one that is meant: {}", fmt::join(unused, ", ")));
  }
  if (!unused.empty()) {
    log_warning(fmt::format("'{}': only inputs, labels and mask are used, not {}", path.string(),
                            fmt::join(unused, ", ")));
  }
  std::erase_if(arrays, [](const auto& entry) { return !is_used(entry.first); });
  return arrays;
}

// One of a file's arrays, with the checks that it may have to pass.
class Array {
 public:
  Array(const NamedTensors& arrays, const std::string& name, const fs::path& path)
      : values_(arrays.at(name)), label_(fmt::format("'{}' in '{}'", name, path.string())) {
    if (values_.dim() == 0 || values_.numel() == 0) {
      reject(fmt::format("has the shape [{}], which holds no samples", fmt::join(values_.sizes(), ", ")));
    }
    if (values_.is_complex()) {
      reject("holds complex numbers");
    }
  }

  at::Tensor as_inputs() const {
    const bool are_images = values_.scalar_type() == at::kByte && values_.dim() == 4;
    return are_images ? values_.contiguous() : numbers();
  }

  at::Tensor as_labels(const at::Tensor& inputs) const {
    if (values_.size(0) != inputs.size(0)) {
      reject(fmt::format("has {} samples, but 'inputs' has {}", values_.size(0), inputs.size(0)));
    }
    at::Tensor labels = numbers();
    if (!labels.is_floating_point()) {
      reject_any(labels.lt(0) & labels.ne(kIgnoredLabel),
                 "a negative class other than -100, which means ignored");
    }
    return labels;
  }

  at::Tensor as_mask(const at::Tensor& inputs) const {
    if (values_.dim() > inputs.dim() || values_.sizes() != inputs.sizes().slice(0, values_.dim())) {
      reject(fmt::format("has the shape [{}], but must match the first dimensions of 'inputs', [{}]",
                         fmt::join(values_.sizes(), ", "), fmt::join(inputs.sizes(), ", ")));
    }
    const at::Tensor mask = numbers();
    reject_any(mask.ne(0) & mask.ne(1), "a value other than 0 and 1");
    return mask.to(at::kBool);
  }

 private:
  // As finite float32, or as int64.
  at::Tensor numbers() const {
    at::Tensor converted = values_.to(values_.is_floating_point() ? at::kFloat : at::kLong).contiguous();
    // The extremes show any NaN or infinity, without a temporary as large as the data.
    if (converted.is_floating_point() &&
        !(converted.min().isfinite() & converted.max().isfinite()).item<bool>()) {
      reject_any(converted.isfinite().logical_not(), "NaN, infinity or a number too large for float32");
    }
    return converted;
  }

  void reject_any(const at::Tensor& is_wrong, std::string_view what) const {
    const at::Tensor samples = is_wrong.reshape({is_wrong.size(0), -1}).any(1).nonzero();
    if (samples.numel() > 0) {
      reject(fmt::format("holds {} (first in sample {})", what, samples[0].item<int64_t>()));
    }
  }

  [[noreturn]] void reject(std::string_view cause) const {
    throw Mistake(fmt::format("{} {}", label_, cause));
  }

  at::Tensor values_;
  std::string label_;
};

std::optional<int64_t> count_classes(const at::Tensor& labels) {
  const int64_t highest = labels.is_floating_point() ? -1 : labels.max().item<int64_t>();
  return highest >= 0 && highest < INT64_MAX ? std::optional(highest + 1) : std::nullopt;
}

}  // namespace

void TensorsDataset::declare(Keys& keys) {
  keys.required("path", path_, "a safetensors or npz file with `inputs`, and perhaps `labels` and `mask`");
  InMemoryDataset::declare(keys);
}

std::vector<fs::path> TensorsDataset::find_files() const {
  std::error_code ignored;
  if (!fs::exists(path_.value, ignored)) {
    throw missing_path(path_.value).at(path_.where);
  }
  return {path_.value};
}

Samples TensorsDataset::read(const std::vector<fs::path>& files) const {
  const fs::path& path = files.front();
  const NamedTensors arrays = read_arrays(path);
  const at::Tensor inputs = Array(arrays, "inputs", path).as_inputs();
  Samples samples{{{"inputs", inputs}}, std::nullopt, /*knows_all_classes=*/false};
  if (arrays.contains("labels")) {
    samples.tensors["labels"] = Array(arrays, "labels", path).as_labels(inputs);
    samples.num_classes = count_classes(samples.tensors["labels"]);
  }
  if (arrays.contains("mask")) {
    samples.tensors["mask"] = Array(arrays, "mask", path).as_mask(inputs);
  }
  return samples;
}

}  // namespace retort
