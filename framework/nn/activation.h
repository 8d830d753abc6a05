#pragma once

#include <cstdint>

namespace retort {

// A function of each element by itself.
enum class Activation : uint8_t {
  kNone,
  kRelu,
  kRelu6,
  kHardswish,
  kSilu,
  kHardsigmoid,
  kSigmoid,
  kGelu,
  kTanhGelu,
};

}  // namespace retort
