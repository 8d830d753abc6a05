#pragma once

#include <cstdint>
#include <functional>

namespace retort {

// Does items of uneven cost on LibTorch's threads, or in turn on a loader's worker. If some throw, the error
// is that of the first.
void for_each_in_parallel(int64_t count, const std::function<void(int64_t)>& work);

// From now on, neither the function above nor ATen starts a team of threads from this thread.
void work_alone();

}  // namespace retort
