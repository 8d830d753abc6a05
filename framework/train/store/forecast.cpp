#include "train/store/forecast.h"

#include <ATen/ATen.h>

#include "core/hash.h"
#include "data/augmentations/mixed_dataset.h"
#include "weights/tensor_bytes.h"

namespace retort {
namespace {

constexpr int64_t kSamplesTried = 8;
constexpr int64_t kDrawsTried = 32;

// The chance that two draws for one sample give the same view.
double chance_of_a_repeat(const Dataset& dataset) {
  std::vector<int64_t> samples(kSamplesTried);
  for (int64_t index = 0; index < kSamplesTried; ++index) {
    samples[index] = index * dataset.info().size / kSamplesTried;
  }
  std::map<std::pair<int64_t, uint64_t>, int64_t> times_seen;
  int64_t equal_pairs = 0;
  for (int64_t draw = 0; draw < kDrawsTried; ++draw) {
    const at::Tensor views = dataset.batch(samples, RandomKey(draw), c10::kCPU).at("inputs");
    for (int64_t index = 0; index < kSamplesTried; ++index) {
      equal_pairs += times_seen[{index, hash_bytes(bytes_of(views[index]).view)}]++;
    }
  }
  return 2.0 * static_cast<double>(equal_pairs) / (kSamplesTried * kDrawsTried * (kDrawsTried - 1));
}

}  // namespace

Forecast forecast_repeats(const Dataset& dataset, double epochs, std::optional<int64_t> pool) {
  const auto samples = static_cast<double>(dataset.info().size);
  if (mixes(dataset)) {
    return {epochs * samples, epochs * samples};  // Each epoch gives a sample another partner.
  }
  const double fresh_draws = pool ? std::min(epochs, static_cast<double>(*pool)) : epochs;
  const double chance = fresh_draws > 1 ? chance_of_a_repeat(dataset) : 0;
  // Of 1 / chance equally likely views, this many are expected to come up.
  const double distinct = chance > 0 ? (1 - std::pow(1 - chance, fresh_draws)) / chance : fresh_draws;
  return {distinct * samples, epochs * samples};
}

}  // namespace retort
