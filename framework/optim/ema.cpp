#include "optim/ema.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <algorithm>

#include "core/dotted_names.h"
#include "optim/layout.h"
#include "optim/saved_state.h"

namespace retort {
namespace {

// Interpolating between equal values returns them, except for infinities (as in a mask) and negative zeros.
bool interpolates_exactly(const at::Tensor& tensor) {
  return !tensor.is_floating_point() ||
         !(tensor.isfinite().logical_not() | (tensor.eq(0) & tensor.signbit())).any().item<bool>();
}

}  // namespace

Ema::Ema(const NamedTensors& live, double decay, bool warmup, const NamedTensors& homes)
    : decay_(decay), warmup_(warmup) {
  for (const auto& entry : live) {
    const at::Tensor& tensor = entry.second;
    auto pair = std::ranges::find_if(pairs_, [&](const Pair& known) { return known.live.is_same(tensor); });
    if (pair == pairs_.end()) {
      const at::Tensor average = homes.empty() ? copy_laid_out_like(tensor, tensor) : homes.at(entry.first);
      pair = pairs_.insert(pair, {tensor, average, interpolates_exactly(average)});
    }
    averages_[entry.first] = pair->average;
  }
}

void Ema::update() {
  const at::NoGradGuard no_grad;
  const double warming = (1.0 + updates_) / (10.0 + updates_);
  const double weight = 1 - (warmup_ ? std::min(decay_, warming) : decay_);
  ++updates_;

  std::vector<at::Tensor> averages;
  std::vector<at::Tensor> values;
  for (const auto& [live, average, is_exact] : pairs_) {
    if (!is_laid_out_like(average, live)) {
      average.set_data(copy_laid_out_like(average, live));
    }
    if (!live.is_floating_point()) {
      average.copy_(live);
    } else if (is_exact) {
      averages.push_back(average);
      values.push_back(live);
    } else {
      average.copy_(at::where(average.eq(live), average, average.lerp(live, weight)));
    }
  }
  if (!averages.empty()) {
    at::_foreach_lerp_(averages, values, weight);
  }
}

NamedTensors Ema::state() const {
  NamedTensors state{{"updates", count_tensor(updates_)}};
  insert_with_prefix(state, "averages", averages_);
  return state;
}

void Ema::restore(const NamedTensors& state) {
  updates_ = saved_count(state, "updates");
  for (const auto& [name, average] : averages_) {
    average.copy_(saved_tensor(state, join_path("averages", name), average.sizes()));
  }
  for (Pair& pair : pairs_) {
    pair.interpolates_exactly = interpolates_exactly(pair.average);
  }
}

}  // namespace retort
