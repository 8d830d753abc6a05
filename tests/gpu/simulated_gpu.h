#pragma once

#include <cstdint>

namespace retort::testing {

// Gives LibTorch an accelerator that computes on the host, but is as strict as CUDA: it refuses to mix its
// tensors with the host's, and notices when the host waits for it. Does nothing where there is a real GPU.
void simulate_gpu_if_there_is_none();

// How often the host has waited for the simulated GPU while that had work.
int64_t gpu_stalls();

// The next allocations of more than this many bytes fail.
void limit_gpu_allocations(int64_t bytes);

}  // namespace retort::testing
