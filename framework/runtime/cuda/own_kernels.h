#pragma once

#include <c10/core/ScalarType.h>

#include <array>
#include <vector>

// Runs the kernels of batch_norm.cu. NVRTC, which comes with PyTorch, compiles them on first use, so that
// building Retort needs no CUDA compiler.
namespace retort::cuda {

// False before CUDA 12.8.
bool can_load_kernels();

// On the current stream, with `element` as the type of the matrices.
void launch(const char* kernel, c10::ScalarType element, std::array<int64_t, 2> blocks,
            std::vector<void*> arguments);

}  // namespace retort::cuda
