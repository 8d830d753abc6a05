// Takes the place of cuda/ in a build without CUDA's headers. LibTorch's own kernels then do all the work.

#include "core/error.h"
#include "runtime/cuda/batch_norm.h"
#include "runtime/gpu_graph.h"

namespace retort {

std::unique_ptr<GpuGraph> (*make_gpu_graph)() = [] { return std::unique_ptr<GpuGraph>(); };

namespace cuda {

bool fits_batch_norm(int64_t /*channels*/) { return false; }

void batch_norm_forward(const at::Tensor& /*input*/, const kernels::BatchNormForward& /*call*/) {
  throw Failure("this build has no CUDA kernels");
}

void batch_norm_backward(const at::Tensor& /*input*/, const kernels::BatchNormBackward& /*call*/) {
  throw Failure("this build has no CUDA kernels");
}

}  // namespace cuda
}  // namespace retort
