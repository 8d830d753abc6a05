#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/registry.h"
#include "core/random.h"
#include "data/transforms/transform.h"
#include "weights/named_tensors.h"

namespace retort {

// "inputs", "ids" (each sample's index in its dataset), and "labels" and "mask" where the data has them.
using Batch = NamedTensors;

struct DataInfo {
  int64_t size = 0;
  // Known when labels are class indices, even if the config hides them.
  std::optional<int64_t> num_classes;
  // Otherwise the inputs are numbers that the user has prepared.
  bool holds_pixels = true;
  // Otherwise there may be further classes, which no sample has.
  bool knows_all_classes = false;
};

class Dataset : public Component {
 public:
  static constexpr std::string_view kKind = "dataset";

  // Finds and reads the data, and checks that the transforms fit it. A second call does nothing.
  virtual void load() = 0;

  virtual DataInfo info() const = 0;

  // What each class index stands for, once loaded. Empty unless the labels were given as words.
  virtual std::vector<std::string> class_names() const { return {}; }
  // Numbers the classes as in `names` from now on. A class that is not among them is a Mistake.
  virtual void number_classes_as(const std::vector<std::string>& /*names*/) {}

  // The next three need no `load`.
  virtual Transforms transforms() const { return {}; }
  // Whether its images may differ in size, and no transform resizes or crops them.
  virtual bool lacks_framing() const { return false; }
  // Whether a sample takes so long to make that batches should be made ahead, on other threads.
  virtual bool is_slow() const { return false; }

  // These samples, transformed, on `device`. A sample's augmentation depends only on `epoch_key` and its
  // index.
  virtual Batch batch(std::span<const int64_t> indices, RandomKey epoch_key, c10::Device device) const = 0;

  // A hash of the samples and labels, by which a resumed run knows that its data is unchanged.
  virtual uint64_t fingerprint() const = 0;

  // How many of the samples that this dataset holds out `training` has too, with their labels.
  virtual int64_t leaked_into(const Dataset& /*training*/) const { return 0; }
};

// Registers the built-in datasets and transforms.
void register_data(Registry& registry);

}  // namespace retort
