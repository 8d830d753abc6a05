#pragma once

#include "config/codec.h"
#include "nn/module.h"

namespace retort {

// Entries of an example batch that describe its inputs. The first has a row of means and one of deviations,
// if the dataset normalises. The second is there if they are no pixels, but numbers to be used as they are.
inline constexpr const char* kNormalizationEntry = "normalization";
inline constexpr const char* kVerbatimEntry = "verbatim";

// How a model takes its images. What is left open stays as the dataset gives it.
struct Preprocessing {
  static constexpr std::string_view kShorthand = "size";

  Shape size = {};
  std::vector<double> mean = {};
  std::vector<double> deviation = {};
  std::string interpolation = {};
  std::optional<double> crop_fraction = {};
  std::optional<bool> squash = {};

  void declare(Keys& keys);

  // With what it leaves open taken from `defaults`.
  Preprocessing over(const Preprocessing& defaults) const;
  // The transforms that bring a whole photo to `size`.
  ConfigNode framing() const;
};

// A model's own wishes, and those published with its weights, which give way to a dataset's.
struct ModelInput {
  Preprocessing own;
  Preprocessing defaults;

  // The layer that turns such a batch's inputs into the model's, or null if they are the same.
  std::shared_ptr<Layer> layer_for(const NamedTensors& example) const;
};

}  // namespace retort
