#pragma once

#include <vector>

#include "weights/named_tensors.h"

namespace retort {

// An exponential moving average of a model's parameters and buffers. Integer buffers are copied.
class Ema {
 public:
  // The averages are the tensors of `homes`, as they stand, or else copies of the live ones. With `warmup`,
  // the update after n others uses min(decay, (1+n) / (10+n)).
  Ema(const NamedTensors& live, double decay, bool warmup, const NamedTensors& homes = {});

  void update();
  int64_t updates() const { return updates_; }
  void go_on_after(int64_t updates) { updates_ = updates; }

  // Under the live names, and tied as those are.
  const NamedTensors& averages() const { return averages_; }

  NamedTensors state() const;
  void restore(const NamedTensors& state);

 private:
  struct Pair {
    at::Tensor live;
    at::Tensor average;
    bool interpolates_exactly = true;
  };

  std::vector<Pair> pairs_;
  NamedTensors averages_;
  double decay_;
  bool warmup_;
  int64_t updates_ = 0;
};

}  // namespace retort
