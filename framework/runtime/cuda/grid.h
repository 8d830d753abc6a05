#pragma once

#include <cstdint>

namespace retort::cuda {

inline constexpr int kThreads = 512;
inline constexpr int kChannelsPerThread = 8;
inline constexpr int kWidestTile = 64;

// How blocks share a channels-last matrix: their x picks a tile of channels, and their y a share of the rows.
struct Grid {
  int64_t rows;
  int channels;
  // A tile's channels: 8, 16, 32 or 64.
  int width;
  // From each block, two sums for each of its channels.
  float* sums;
};

}  // namespace retort::cuda
