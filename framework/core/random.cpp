#include "core/random.h"

#include <ATen/Context.h>

namespace retort {
namespace {

constexpr uint64_t kGoldenGamma = 0x9e3779b97f4a7c15;

// SplitMix64's finaliser.
uint64_t mix(uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31U);
}

}  // namespace

RandomKey::RandomKey(uint64_t seed) : bits_(mix(seed + kGoldenGamma)) {}

RandomKey RandomKey::child(int64_t index) const {
  return RandomKey(bits_ + kGoldenGamma * static_cast<uint64_t>(index));
}

RandomKey RandomKey::child(std::string_view name) const {
  RandomKey key = child(-1 - static_cast<int64_t>(name.size()));
  for (const unsigned char letter : name) {
    key = key.child(letter);
  }
  return key;
}

at::Generator RandomKey::generator(c10::Device device) const {
  at::Generator generator = at::globalContext().defaultGenerator(device).clone();
  generator.set_current_seed(bits_);
  return generator;
}

void Generators::restart(RandomKey key) {
  key_ = key;
  for (auto& [name, generator] : in_use_) {
    generator.set_current_seed(key.child(name).bits());
  }
}

at::Generator Generators::of(const std::string& name, c10::Device device) const {
  at::Generator& generator = in_use_[name];
  if (!generator.defined()) {
    generator = key_.child(name).generator(device);
  }
  return generator;
}

// The remainder's bias is under bound / 2^64.
int64_t RandomStream::below(int64_t bound) {
  return static_cast<int64_t>(next() % static_cast<uint64_t>(bound));
}

double RandomStream::uniform() { return static_cast<double>(next() >> 11U) * 0x1p-53; }

}  // namespace retort
