#pragma once

#include <bit>
#include <cstdint>
#include <numbers>
#include <type_traits>

#include "nn/activation.h"

// The activations that follow BatchNorm, written so that compilers vectorise them. Each keeps a NaN.
namespace retort::kernels {

constexpr bool has_kernel(Activation activation) {
  using enum Activation;
  return activation == kNone || activation == kRelu || activation == kRelu6 || activation == kHardswish ||
         activation == kSilu;
}

template <Activation A>
using ActivationConstant = std::integral_constant<Activation, A>;

// Calls `body` with the activation, which must have a kernel, as a type.
template <class Body>
void with_constant(Activation activation, Body body) {
  using enum Activation;
  switch (activation) {
    case kRelu:
      return body(ActivationConstant<kRelu>{});
    case kRelu6:
      return body(ActivationConstant<kRelu6>{});
    case kHardswish:
      return body(ActivationConstant<kHardswish>{});
    case kSilu:
      return body(ActivationConstant<kSilu>{});
    default:
      return body(ActivationConstant<kNone>{});
  }
}

inline float clamped(float value, float least, float most) {
  const float raised = value < least ? least : value;
  return raised > most ? most : raised;
}

// By e^x = 2^n e^r, with Taylor's series for e^r. Beyond 60, the result is 0 or 1 for every purpose, and
// smaller values would lead to denormal gradients.
inline float sigmoid(float value) {
  constexpr float kRounder = 0x1.8p23F;  // Adding it leaves the nearest integer in the low bits.
  const float x = clamped(-value, -60, 60);
  const float shifted = x * std::numbers::log2e_v<float> + kRounder;
  const float n = shifted - kRounder;
  const float r = x - n * std::numbers::ln2_v<float>;
  const float series =
      1 + r * (1 + r * (0.5F + r * (1 / 6.0F + r * (1 / 24.0F + r * (1 / 120.0F + r * (1 / 720.0F))))));
  const auto power = std::bit_cast<float>((std::bit_cast<uint32_t>(shifted) + 127U) << 23U);
  return 1 / (1 + series * power);
}

template <Activation A>
float activated(ActivationConstant<A>, float x) {
  using enum Activation;
  if constexpr (A == kRelu) {
    return x < 0 ? 0 : x;
  } else if constexpr (A == kRelu6) {
    return clamped(x, 0, 6);
  } else if constexpr (A == kHardswish) {
    return x * clamped(x + 3, 0, 6) * (1 / 6.0F);
  } else if constexpr (A == kSilu) {
    return x * sigmoid(x);
  } else {
    return x;
  }
}

// The gradient before the activation of `x`, given the one after it.
template <Activation A>
float gradient_before(ActivationConstant<A>, float x, float after) {
  using enum Activation;
  if constexpr (A == kRelu) {
    return x <= 0 ? 0 : after;
  } else if constexpr (A == kRelu6) {
    return x <= 0 || x >= 6 ? 0 : after;
  } else if constexpr (A == kHardswish) {
    const float slope = x >= 3 ? 1 : x * (1 / 3.0F) + 0.5F;
    return x <= -3 ? 0 : after * slope;
  } else if constexpr (A == kSilu) {
    const float gate = sigmoid(x);
    return after * gate * (1 + x * (1 - gate));
  } else {
    return after;
  }
}

}  // namespace retort::kernels
