#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/files.h"
#include "data/dataset.h"
#include "data/selection.h"
#include "data/transforms/transform.h"

namespace retort {

// All of a source's samples, one to a row, in contiguous tensors. Only images are uint8.
struct Samples {
  NamedTensors tensors;
  std::optional<int64_t> num_classes;
  bool knows_all_classes = true;
};

// A dataset whose files are read whole. Entries over the same files share one copy.
class InMemoryDataset : public Dataset {
 public:
  void declare(Keys& keys) override;

  void load() final;
  DataInfo info() const final;
  Transforms transforms() const final { return transforms_; }
  Batch batch(std::span<const int64_t> indices, RandomKey epoch_key, c10::Device device) const final;
  uint64_t fingerprint() const final;
  int64_t leaked_into(const Dataset& training) const final;

 private:
  // The files to read, which exist.
  virtual std::vector<fs::path> find_files() const = 0;
  // Tells apart the sets of samples that the same files hold.
  virtual std::string part() const { return {}; }
  virtual Samples read(const std::vector<fs::path>& files) const = 0;

  std::shared_ptr<const Samples> shared_samples() const;
  const NamedTensors& resident_on(c10::Device device) const;

  Selection selection_;
  Transforms transforms_;
  bool shows_labels_ = true;

  std::shared_ptr<const Samples> samples_;
  NamedTensors shown_;
  std::vector<int64_t> rows_;
  // The selected samples on the GPU, if they are few enough.
  mutable NamedTensors resident_;
  mutable std::once_flag is_resident_decided_;
};

}  // namespace retort
