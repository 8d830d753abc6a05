#pragma once

#include <c10/core/CPUAllocator.h>

// Memory that starts on a cache line, so that no vector lies across two.
namespace retort::kernels {

inline c10::DataPtr allocate_floats(int64_t count) {
  return c10::GetCPUAllocator()->allocate(count * sizeof(float));
}

inline float* floats(const c10::DataPtr& memory) { return static_cast<float*>(memory.get()); }

}  // namespace retort::kernels
