#pragma once

#include <ATen/core/Generator.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace retort {

// Names one random stream. Keys are derived and never advanced, so a draw depends only on its name
// (seed, stage, epoch, sample, ...) and not on threads or on what was drawn before it.
class RandomKey {
 public:
  RandomKey() : RandomKey(0) {}
  explicit RandomKey(uint64_t seed);

  RandomKey child(int64_t index) const;
  RandomKey child(std::string_view name) const;

  uint64_t bits() const { return bits_; }

  // A generator for LibTorch's own sampling, started from this key.
  at::Generator generator(c10::Device device = c10::kCPU) const;

 private:
  uint64_t bits_;
};

// A generator for each name, started from that child of a key. They are kept from one key to the next,
// because a captured step draws from the very generators that it was captured with.
class Generators {
 public:
  Generators(RandomKey key = {}) : key_(key) {}

  void restart(RandomKey key);
  at::Generator of(const std::string& name, c10::Device device) const;
  const std::map<std::string, at::Generator>& in_use() const { return in_use_; }

 private:
  RandomKey key_;
  mutable std::map<std::string, at::Generator> in_use_;
};

// The numbers of one key's stream, in order. They are the same on every platform.
class RandomStream {
 public:
  explicit RandomStream(RandomKey key) : key_(key) {}

  // An integer in [0, bound).
  int64_t below(int64_t bound);
  // A number in [0, 1).
  double uniform();

 private:
  uint64_t next() { return key_.child(position_++).bits(); }

  RandomKey key_;
  int64_t position_ = 0;
};

}  // namespace retort
