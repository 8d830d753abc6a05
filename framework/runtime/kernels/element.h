#pragma once

#include <bit>
#include <cstdint>

// Compiles a function for each instruction set, and picks one when the program starts.
#if defined(__x86_64__) && !defined(__clang__)
#define RETORT_FOR_EACH_CPU \
  [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), gnu::flatten]]
#else
#define RETORT_FOR_EACH_CPU [[gnu::flatten]]
#endif

namespace retort::kernels {

// A bf16 as plain bits, with conversions that compilers vectorise.
using Bf16 = uint16_t;

inline float load(float value) { return value; }
inline float load(Bf16 value) { return std::bit_cast<float>(static_cast<uint32_t>(value) << 16U); }

inline void store(float value, float& to) { to = value; }

// Rounds to the nearest, ties to even. The NaNs that arithmetic makes stay NaNs.
inline void store(float value, Bf16& to) {
  const auto bits = std::bit_cast<uint32_t>(value);
  to = static_cast<Bf16>((bits + 0x7fffU + ((bits >> 16U) & 1U)) >> 16U);
}

}  // namespace retort::kernels
