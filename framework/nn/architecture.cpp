#include "nn/architecture.h"

namespace retort {

int64_t DataShape::image_channels() const {
  if (sample.size() != 3) {
    throw Mistake(
        fmt::format("this model takes images of shape [C, H, W], but a sample has shape {}", sample));
  }
  return sample.front();
}

int64_t DataShape::resolve_classes(std::optional<int64_t>& configured) const {
  if (!configured && !num_classes) {
    throw Mistake("'num_classes' is required, since no dataset has class labels");
  }
  configured = configured ? configured : num_classes;
  return *configured;
}

}  // namespace retort
