#pragma once

#include "runtime/kernels/vector.h"

namespace retort::kernels {

template <class Work>
RETORT_FOR_AVX2 void run_with_avx2(Work work) {
  work();
}

// Compiles `work` twice, and runs the one that suits this CPU.
template <class Work>
void run_with_best_instructions(Work work) {
  has_avx2() ? run_with_avx2(work) : work();
}

}  // namespace retort::kernels
