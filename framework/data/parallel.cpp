#include "data/parallel.h"

#include <ATen/Parallel.h>
#include <omp.h>

#include <algorithm>
#include <atomic>
#include <mutex>

namespace retort {

void for_each_in_parallel(int64_t count, const std::function<void(int64_t)>& work) {
  std::atomic<int64_t> next = 0;
  std::atomic<int64_t> first_failed = count;
  std::exception_ptr error;
  std::mutex mutex;
  at::parallel_for(0, std::min<int64_t>(count, at::get_num_threads()), 1, [&](int64_t, int64_t) {
    for (int64_t item = next++; item < first_failed; item = next++) {
      try {
        work(item);
      } catch (...) {
        const std::scoped_lock lock(mutex);
        if (item < first_failed) {
          first_failed = item;
          error = std::current_exception();
        }
      }
    }
  });
  if (error) {
    std::rethrow_exception(error);
  }
}

// at::set_num_threads would also set the count for threads that start later.
void work_alone() {
  at::internal::lazy_init_num_threads();
  at::get_num_threads();  // LibTorch has its own copy of the flag that the line above sets.
  omp_set_num_threads(1);
}

}  // namespace retort
