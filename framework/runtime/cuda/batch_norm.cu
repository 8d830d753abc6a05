// BatchNorm with its add and ReLU, in two kernels each way. ELEMENT names the type of the matrices.

#include "runtime/cuda/grid.h"
#include "runtime/kernels/batch_norm.h"

namespace retort::cuda {

struct Float {
  float value;

  __device__ float get() const { return value; }
  __device__ void set(float number) { value = number; }
};

struct Half {
  unsigned short bits;

  __device__ float get() const {
    float number;
    asm("cvt.f32.f16 %0, %1;" : "=f"(number) : "h"(bits));
    return number;
  }
  __device__ void set(float number) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(number)); }
};

struct BFloat16 {
  unsigned short bits;

  __device__ float get() const { return __uint_as_float(static_cast<unsigned>(bits) << 16); }
  // Rounds to the nearest, and ties to even. The carry would turn a NaN into zero.
  __device__ void set(float number) {
    const unsigned wide = __float_as_uint(number);
    bits = number != number ? 0x7fc0 : (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
  }
};

// A thread's channels of one row, which move as a whole.
struct alignas(16) Group {
  ELEMENT at[kChannelsPerThread];
};

__device__ Group load(const void* matrix, int64_t group) { return static_cast<const Group*>(matrix)[group]; }
__device__ void store(void* matrix, int64_t group, const Group& values) {
  static_cast<Group*>(matrix)[group] = values;
}

// This thread's part of the grid. Places in a matrix are counted in groups.
struct Part {
  __device__ explicit Part(const Grid& grid) {
    const int lanes = grid.width / kChannelsPerThread;
    const int groups_in_row = grid.channels / kChannelsPerThread;
    const int rows_in_block = kThreads / lanes;
    in_tile = threadIdx.x % lanes * kChannelsPerThread;
    channel = blockIdx.x * grid.width + in_tile;
    first = (blockIdx.y * rows_in_block + threadIdx.x / lanes) * int64_t{groups_in_row} +
            channel / kChannelsPerThread;
    stride = gridDim.y * rows_in_block * int64_t{groups_in_row};
    end = grid.rows * groups_in_row;
  }

  // Its first channel, in the tile and in the matrix.
  int in_tile;
  int channel;
  int64_t first;
  int64_t stride;
  int64_t end;
};

// Adds up the threads' sums, in a fixed order, and leaves the block's in `grid.sums`.
__device__ void leave_sums(const Grid& grid, const Part& part, float (&sums)[2][kChannelsPerThread]) {
  __shared__ float by_warp[kThreads / 32][2 * kWidestTile];
  const int lanes = grid.width / kChannelsPerThread;
  for (int distance = 16; distance >= lanes; distance /= 2) {
    for (auto& kind : sums) {
      for (float& sum : kind) {
        sum += __shfl_xor_sync(~0U, sum, distance);
      }
    }
  }
  if (threadIdx.x % 32 < lanes) {
    for (int index = 0; index < kChannelsPerThread; ++index) {
      by_warp[threadIdx.x / 32][part.in_tile + index] = sums[0][index];
      by_warp[threadIdx.x / 32][grid.width + part.in_tile + index] = sums[1][index];
    }
  }
  __syncthreads();
  if (threadIdx.x < 2 * grid.width) {
    float total = 0;
    for (const auto& warp : by_warp) {
      total += warp[threadIdx.x];
    }
    grid.sums[(blockIdx.x * gridDim.y + blockIdx.y) * 2 * grid.width + threadIdx.x] = total;
  }
}

// Gives each of the block's first `width` threads the two sums of one channel, over all the rows.
__device__ float2 gather_sums(const Grid& grid) {
  __shared__ float by_thread[kThreads];
  const int count = gridDim.y * 2 * grid.width;
  float own = 0;
#pragma unroll 8
  for (int index = threadIdx.x; index < count; index += kThreads) {
    own += grid.sums[blockIdx.x * count + index];
  }
  by_thread[threadIdx.x] = own;
  __syncthreads();
  float2 totals{0, 0};
  if (threadIdx.x < grid.width) {
#pragma unroll 4
    for (int index = threadIdx.x; index < kThreads; index += 2 * grid.width) {
      totals.x += by_thread[index];
      totals.y += by_thread[index + grid.width];
    }
  }
  return totals;
}

// Moments about the first row keep the variance exact when the mean is far from zero.
extern "C" __global__ void __launch_bounds__(kThreads)
    sum_moments(Grid grid, kernels::BatchNormForward call) {
  const Part part(grid);
  const Group pivot = load(call.input, part.channel / kChannelsPerThread);
  float sums[2][kChannelsPerThread] = {};
#pragma unroll 2
  for (int64_t group = part.first; group < part.end; group += part.stride) {
    const Group input = load(call.input, group);
    for (int index = 0; index < kChannelsPerThread; ++index) {
      const float offset = input.at[index].get() - pivot.at[index].get();
      sums[0][index] += offset;
      sums[1][index] += offset * offset;
    }
  }
  leave_sums(grid, part, sums);
}

__device__ void keep_statistics(const kernels::BatchNormForward& call, int channel, float mean,
                                float unbiased_variance, float inverse_std) {
  const float momentum = call.momentum;
  call.mean[channel] = mean;
  call.inverse_std[channel] = inverse_std;
  call.running_mean[channel] += momentum * (mean - call.running_mean[channel]);
  call.running_var[channel] += momentum * (unbiased_variance - call.running_var[channel]);
  if (channel == 0) {
    ++*call.batches_tracked;
  }
}

extern "C" __global__ void __launch_bounds__(kThreads) normalize(Grid grid, kernels::BatchNormForward call) {
  __shared__ float means[kWidestTile];
  __shared__ float scales[kWidestTile];
  __shared__ float biases[kWidestTile];
  const float2 sums = gather_sums(grid);
  if (threadIdx.x < grid.width) {
    const int channel = blockIdx.x * grid.width + threadIdx.x;
    const float rows = grid.rows;
    const float offset = sums.x / rows;
    const float spread = sums.y / rows - offset * offset;
    const float variance = spread < 0 ? 0 : spread;
    const float inverse_std = rsqrtf(variance + static_cast<float>(call.eps));
    means[threadIdx.x] = static_cast<const ELEMENT*>(call.input)[channel].get() + offset;
    scales[threadIdx.x] = call.weight[channel] * inverse_std;
    biases[threadIdx.x] = call.bias[channel];
    if (blockIdx.y == 0) {
      keep_statistics(call, channel, means[threadIdx.x], variance * rows / (rows - 1), inverse_std);
    }
  }
  __syncthreads();
  const Part part(grid);
#pragma unroll 2
  for (int64_t group = part.first; group < part.end; group += part.stride) {
    Group values = load(call.input, group);
    const Group residual = call.residual != nullptr ? load(call.residual, group) : Group{};
    for (int index = 0; index < kChannelsPerThread; ++index) {
      const int own = part.in_tile + index;
      const float sum =
          (values.at[index].get() - means[own]) * scales[own] + biases[own] + residual.at[index].get();
      values.at[index].set(call.relu && sum < 0 ? 0 : sum);
    }
    store(call.output, group, values);
  }
}

// The gradient before the ReLU.
__device__ Group passed_gradient(const kernels::BatchNormBackward& call, int64_t group) {
  Group gradient = load(call.gradient, group);
  if (call.rectified_output != nullptr) {
    const Group output = load(call.rectified_output, group);
    for (int index = 0; index < kChannelsPerThread; ++index) {
      gradient.at[index] = output.at[index].get() <= 0 ? ELEMENT{} : gradient.at[index];
    }
  }
  return gradient;
}

extern "C" __global__ void __launch_bounds__(kThreads)
    sum_gradients(Grid grid, kernels::BatchNormBackward call) {
  const Part part(grid);
  float sums[2][kChannelsPerThread] = {};
#pragma unroll 2
  for (int64_t group = part.first; group < part.end; group += part.stride) {
    const Group input = load(call.input, group);
    const Group gradient = passed_gradient(call, group);
    for (int index = 0; index < kChannelsPerThread; ++index) {
      sums[0][index] += gradient.at[index].get();
      sums[1][index] += gradient.at[index].get() * (input.at[index].get() - call.mean[part.channel + index]);
    }
  }
  leave_sums(grid, part, sums);
}

extern "C" __global__ void __launch_bounds__(kThreads) propagate(Grid grid, kernels::BatchNormBackward call) {
  __shared__ float means[kWidestTile];
  __shared__ float scales[kWidestTile];
  __shared__ float mean_gradients[kWidestTile];
  __shared__ float slopes[kWidestTile];
  const float2 sums = gather_sums(grid);
  if (threadIdx.x < grid.width) {
    const int channel = blockIdx.x * grid.width + threadIdx.x;
    const float rows = grid.rows;
    const float inverse_std = call.inverse_std[channel];
    means[threadIdx.x] = call.mean[channel];
    scales[threadIdx.x] = call.weight[channel] * inverse_std;
    mean_gradients[threadIdx.x] = sums.x / rows;
    slopes[threadIdx.x] = sums.y / rows * inverse_std * inverse_std;
    if (blockIdx.y == 0) {
      call.weight_gradient[channel] = sums.y * inverse_std;
      call.bias_gradient[channel] = sums.x;
    }
  }
  __syncthreads();
  const Part part(grid);
#pragma unroll 2
  for (int64_t group = part.first; group < part.end; group += part.stride) {
    Group values = load(call.input, group);
    const Group gradient = passed_gradient(call, group);
    for (int index = 0; index < kChannelsPerThread; ++index) {
      const int own = part.in_tile + index;
      const float centred = values.at[index].get() - means[own];
      values.at[index].set((gradient.at[index].get() - mean_gradients[own] - centred * slopes[own]) *
                           scales[own]);
    }
    store(call.input_gradient, group, values);
    if (call.residual_gradient != nullptr) {
      store(call.residual_gradient, group, gradient);
    }
  }
}

}  // namespace retort::cuda
