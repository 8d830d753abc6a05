#pragma once

#include <ATen/ATen.h>
#include <spdlog/fmt/fmt.h>

#include <numeric>

#include "data/dataset.h"
#include "tests/support/expectations.h"
#include "tests/support/scratch.h"
#include "weights/safetensors.h"

namespace retort::testing {

inline fs::path reference_file(const std::string& name) {
  return fs::path(RETORT_SOURCE_DIR) / "tests/reference/data" / name;
}

inline std::shared_ptr<Dataset> load_dataset(const std::string& yaml) {
  auto dataset = from_yaml<std::shared_ptr<Dataset>>(yaml);
  dataset->load();
  return dataset;
}

inline Batch whole(const std::shared_ptr<Dataset>& dataset, RandomKey key = RandomKey()) {
  std::vector<int64_t> indices(dataset->info().size);
  std::ranges::iota(indices, 0);
  return dataset->batch(indices, key, c10::kCPU);
}

inline std::vector<int64_t> values_of(const at::Tensor& tensor) {
  const at::Tensor flat = tensor.to(at::kLong).contiguous();
  return {flat.const_data_ptr<int64_t>(), flat.const_data_ptr<int64_t>() + flat.numel()};
}

class DataTest : public ::testing::Test {
 public:
  DataTest() { register_data(registry()); }

  // A `tensors` dataset over a new file, with further `keys`.
  std::shared_ptr<Dataset> dataset_of(const NamedTensors& tensors, const std::string& keys = {}) {
    const fs::path path = scratch / fmt::format("{}.safetensors", files_++);
    write_safetensors(path, tensors);
    return load_dataset(fmt::format("{{type: tensors, path: '{}', {}}}", path.string(), keys));
  }

  std::string mistake_of(const NamedTensors& tensors, const std::string& keys = {}) {
    return mistake_from([&] { dataset_of(tensors, keys); });
  }

  Scratch scratch;

 private:
  int files_ = 0;
};

}  // namespace retort::testing
