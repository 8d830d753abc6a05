#pragma once

#include "data/in_memory_dataset.h"

namespace retort {

// The user's own arrays, from a safetensors or npz file.
class TensorsDataset : public InMemoryDataset {
 public:
  void declare(Keys& keys) override;

 private:
  std::vector<fs::path> find_files() const override;
  Samples read(const std::vector<fs::path>& files) const override;

  Located<fs::path> path_;
};

}  // namespace retort
