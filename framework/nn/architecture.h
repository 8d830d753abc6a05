#pragma once

#include "config/registry.h"
#include "nn/module.h"

namespace retort {

// What a model may take its sizes from.
struct DataShape {
  Shape sample;
  std::optional<int64_t> num_classes;

  // The channels of [C, H, W] samples; any other shape is a Mistake.
  int64_t image_channels() const;
  // `configured`, which is first set from the data if it is empty.
  int64_t resolve_classes(std::optional<int64_t>& configured) const;
};

// A kind of model.
class Architecture : public Component {
 public:
  static constexpr std::string_view kKind = "model";

  // Fills in the keys that default to the data's, and makes the modules.
  virtual std::shared_ptr<Module> build(const DataShape& data) = 0;
};

}  // namespace retort
