#pragma once

#include "train/stored_model.h"

namespace retort {

// Samples that a user wants labelled.
struct NewInputs {
  std::shared_ptr<Dataset> dataset;
  // One image for each sample, or the one file of arrays.
  std::vector<fs::path> files;
  bool are_arrays = false;

  std::string name_of(int64_t sample) const;
};

// Image files, folders of them, and npz or safetensors files, in order. They are prepared as the model's
// dataset `like` prepares its own, but with nothing left to chance.
std::vector<NewInputs> open_new_inputs(const std::vector<fs::path>& paths, const StoredModel& model,
                                       const Located<std::string>& like);

}  // namespace retort
