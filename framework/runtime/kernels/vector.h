#pragma once

#include "runtime/kernels/images.h"

// Compiles a function, and all that it calls, for AVX2.
#ifdef __x86_64__
#define RETORT_FOR_AVX2 [[gnu::target("avx2,fma"), gnu::flatten]]
#else
#define RETORT_FOR_AVX2 [[gnu::flatten]]
#endif

// Vectors pass only between functions that are inlined, so their calling convention is of no concern.
#pragma GCC diagnostic ignored "-Wpsabi"

namespace retort::kernels {

using Vector = float __attribute__((vector_size(kLanes * sizeof(float))));
// Unlike a memcpy, a store through this type does not make the compiler reload every size and pointer.
using UnalignedVector = float __attribute__((vector_size(sizeof(Vector)), aligned(alignof(float))));

inline Vector load_vector(const float* from) { return *reinterpret_cast<const UnalignedVector*>(from); }

inline void store_vector(const Vector& vector, float* to) {
  *reinterpret_cast<UnalignedVector*>(to) = vector;
}

// Asks for cache lines that are `stride` floats apart. They need not exist.
template <int Lines>
void prefetch(const float* first, int64_t stride) {
#pragma GCC unroll 16
  for (int line = 0; line < Lines; ++line) {
    __builtin_prefetch(first + line * stride);
  }
}

}  // namespace retort::kernels
