#include "data/normalization.h"

#include "data/transforms/normalize.h"

namespace retort {

Normalization normalization_of(const Dataset& dataset) {
  const auto at = [](const std::vector<double>& values, size_t channel, double otherwise) {
    return values.empty() ? otherwise : values[std::min(channel, values.size() - 1)];
  };
  Normalization total;
  for (const auto& transform : dataset.transforms()) {
    if (const auto* step = dynamic_cast<const Normalize*>(transform.get())) {
      const Normalization before = std::exchange(total, {});
      const size_t channels = std::max({before.mean.size(), step->means().size(), step->deviations().size()});
      for (size_t channel = 0; channel < channels; ++channel) {
        const double scale = at(before.deviation, channel, 1);
        total.mean.push_back(at(before.mean, channel, 0) + at(step->means(), channel, 0) * scale);
        total.deviation.push_back(scale * at(step->deviations(), channel, 1));
      }
    }
  }
  return total;
}

}  // namespace retort
