#pragma once

#include "nn/architecture.h"
#include "nn/preprocessing.h"
#include "weights/weights_source.h"

namespace retort {

// The classes that a model's weights were trained on: their names in order, or only their number.
struct KnownClasses {
  std::vector<std::string> names;
  int64_t count = 0;
};

// An entry of `models`: an architecture's keys, and beside them those that every model has.
struct ModelConfig {
  std::shared_ptr<Architecture> architecture;
  std::optional<WeightsSource> weights;
  ModelInput input;
  KnownClasses classes;
  KnownClasses trained_classes;

  void declare_shared(Keys& keys);

  // The architecture's `num_classes`, once it is given or inferred.
  std::optional<int64_t> num_classes() const;
  // `classes`, unless `num_classes` says that they have changed.
  KnownClasses standing_classes() const;
  Preprocessing preprocessing() const { return input.own.over(input.defaults); }
};

template <>
struct Codec<KnownClasses> {
  static void read(const ConfigNode& node, KnownClasses& classes, Mistakes& mistakes);
  static void describe(const KnownClasses& classes, KeyInfo& info);
};

template <>
struct Codec<ModelConfig> {
  static void read(const ConfigNode& node, ModelConfig& model, Mistakes& mistakes);
  static void describe(const ModelConfig& model, KeyInfo& info);
};

}  // namespace retort
