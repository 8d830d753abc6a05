#pragma once

#include <cstdint>
#include <functional>

namespace retort {

// Runs `work`, and counts the multiply-adds of the convolutions, matrix products and attention that it asks
// of LibTorch on this thread.
int64_t count_multiply_adds(const std::function<void()>& work);

}  // namespace retort
