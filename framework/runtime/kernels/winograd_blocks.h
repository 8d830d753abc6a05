#pragma once

#include <algorithm>

#include "core/arithmetic.h"
#include "runtime/kernels/floats.h"
#include "runtime/kernels/sums.h"
#include "runtime/kernels/winograd.h"
#include "runtime/kernels/winograd_transforms.h"

// What Winograd's convolution and its filter gradient share. Both transform a block of tiles that fits the
// cache, and then do one matrix product for each of a tile's 6x6 points.
namespace retort::kernels::winograd {

inline constexpr int64_t kSpan = kTile + 2;
inline constexpr int64_t kPoints = kSpan * kSpan;
// One tile's points for one group of channels. The spare line spreads tiles over the cache's sets.
inline constexpr int64_t kPatch = (kPoints + 1) * kGroup;

// Tiles are numbered row by row, through all images.
struct TileRange {
  int64_t first;
  int64_t count;
};

inline int64_t count_tiles(const Images& images) {
  return images.count * divide_up(images.height, kTile) * divide_up(images.width, kTile);
}

// Calls `visit(place in the range, image, top row, left column)`.
template <class Visit>
void for_each_tile(const Images& images, TileRange tiles, Visit visit) {
  const int64_t across = divide_up(images.width, kTile);
  const int64_t down = divide_up(images.height, kTile);
  int64_t image = tiles.first / (across * down);
  int64_t top = tiles.first / across % down * kTile;
  int64_t left = tiles.first % across * kTile;
  for (int64_t tile = 0; tile < tiles.count; ++tile) {
    visit(tile, image, top, left);
    left = left + kTile < images.width ? left + kTile : 0;
    top += left == 0 ? kTile : 0;
    if (top >= images.height) {
      top = 0;
      ++image;
    }
  }
}

// Transformed tiles, as [group][tile][point][lane].
class Block {
 public:
  Block(int64_t tiles, int64_t channels)
      : tiles_(tiles), channels_(channels), memory_(allocate_floats(size())) {}

  int64_t channels() const { return channels_; }
  float* at(int64_t group, int64_t tile, int64_t point) const {
    return floats(memory_) + (group * tiles_ + tile) * kPatch + point * kGroup;
  }
  // A vector of channels, at the tile's first point.
  float* points(int64_t channel, int64_t tile) const {
    return at(channel / kGroup, tile, 0) + channel % kGroup;
  }
  void clear() const { std::fill_n(floats(memory_), size(), 0.0F); }

 private:
  int64_t size() const { return channels_ / kGroup * tiles_ * kPatch; }

  int64_t tiles_;
  int64_t channels_;
  c10::DataPtr memory_;
};

// Transformed filters, or their gradients, as [point][output group][input][lane].
struct Packed {
  float* data;
  int64_t outputs;
  int64_t inputs;

  // Each point has a spare line, as a patch has.
  static int64_t size(int64_t outputs, int64_t inputs) { return kPoints * (outputs * inputs + kGroup); }

  float* at(int64_t point, int64_t output_group, int64_t input) const {
    return data + point * (outputs * inputs + kGroup) + (output_group * inputs + input) * kGroup;
  }
};

// Fills `block` with the transform of the `Size` x `Size` pixels centred on each tile, which are zero outside
// the image. The block's channels start at `first_channel`, and `blank_row` is a whole row of zeros.
template <int64_t Size, class Transform>
void gather(Transform transform, const Images images, int64_t first_channel, const float* blank_row,
            TileRange tiles, const Block& block) {
  constexpr int64_t kBorder = (Size - kTile) / 2;
  std::array<const float*, Size> blank_rows;
  blank_rows.fill(blank_row);
  for_each_tile(images, tiles, [&](int64_t tile, int64_t image, int64_t top, int64_t left) {
    std::array<const float*, Size> rows;
#pragma GCC unroll 6
    for (int64_t row = 0; row < Size; ++row) {
      const int64_t y = top - kBorder + row;
      rows[row] =
          y >= 0 && y < images.height ? images.data + images.offset(image, y, 0) + first_channel : blank_row;
    }
    for (int64_t channel = 0; channel < block.channels(); channel += kLanes) {
      float* points = block.points(channel, tile);
      transform_square<Size>(
          transform,
          [&](int64_t column) {
            const int64_t x = left - kBorder + column;
            // Choosing pointers, and not values, keeps the values in registers.
            const bool inside = x >= 0 && x < images.width;
            const float* const* starts = inside ? rows.data() : blank_rows.data();
            const int64_t place = inside ? x * images.channels + channel : 0;
            return make_line<Size>([&](int64_t row) { return load_vector(starts[row] + place); });
          },
          [&](int64_t row, int64_t column, const Vector& value) {
            store_vector(value, points + (row * kSpan + column) * kGroup);
          });
    }
  });
}

}  // namespace retort::kernels::winograd
