#include "runtime/cuda/batch_norm.h"

#include <ATen/ATen.h>

#include <numeric>

#include "runtime/cuda/grid.h"
#include "runtime/cuda/own_kernels.h"

namespace retort::cuda {
namespace {

// About two for each multiprocessor. With more, gathering their sums would outweigh the work.
constexpr int64_t kMostBlocks = 256;

// The first kernel leaves each block's sums. Every block of the second gathers them, which spares a third.
template <class Call>
void launch_pair(const char* summing, const char* applying, const at::Tensor& input, Call call) {
  const int channels = static_cast<int>(input.size(1));
  // Narrow tiles leave fewer sums to gather, and wide ones read memory faster.
  const int width = std::gcd(channels, channels > kWidestTile ? kWidestTile : 16);
  const int64_t tiles = channels / width;
  const int64_t blocks = std::min(input.numel() / (2 * kThreads * kChannelsPerThread), kMostBlocks);
  const int64_t shares = std::max<int64_t>(blocks / tiles, 1);
  const at::Tensor sums = at::empty({shares, 2, channels}, input.options().dtype(at::kFloat));
  Grid grid{input.numel() / channels, channels, width, sums.data_ptr<float>()};
  for (const char* name : {summing, applying}) {
    launch(name, input.scalar_type(), {tiles, shares}, {&grid, &call});
  }
}

}  // namespace

bool fits_batch_norm(int64_t channels) { return can_load_kernels() && channels % kChannelsPerThread == 0; }

void batch_norm_forward(const at::Tensor& input, const kernels::BatchNormForward& call) {
  launch_pair("sum_moments", "normalize", input, call);
}

void batch_norm_backward(const at::Tensor& input, const kernels::BatchNormBackward& call) {
  launch_pair("sum_gradients", "propagate", input, call);
}

}  // namespace retort::cuda
