#include "runtime/kernels/winograd.h"

#include <ATen/Parallel.h>

#include <vector>

#include "runtime/kernels/winograd_blocks.h"

namespace retort::kernels::winograd {
namespace {

constexpr int kTilesInRegisters = 6;
// A block has up to this many times those tiles.
constexpr int64_t kMostPasses = 4;

RETORT_FOR_AVX2 void pack_group(const Filters filters, int64_t group, const Packed packed) {
  for (int64_t input = 0; input < filters.inputs; ++input) {
    for (const int64_t half : {int64_t{0}, kLanes}) {
      const auto taps = [&](int64_t row, int64_t column) {
        const auto tap = [&](int64_t lane) {
          return filters.at(group * kGroup + half + lane, input, row, column);
        };
        return Vector{tap(0), tap(1), tap(2), tap(3), tap(4), tap(5), tap(6), tap(7)};
      };
      transform_square<3>(
          kFromTaps,
          [&](int64_t column) { return Line<3>{taps(0, column), taps(1, column), taps(2, column)}; },
          [&](int64_t row, int64_t column, const Vector& value) {
            store_vector(value, packed.at(row * kSpan + column, group, input) + half);
          });
    }
  }
}

RETORT_FOR_AVX2 void gather_inputs(const Images& input, const float* blank_row, TileRange tiles,
                                   const Block& block) {
  gather<kSpan>(kFromInputs, input, 0, blank_row, tiles, block);
}

// The passes over one group's weights each fetch a share of the next group's.
void fetch_ahead(const float* next_weights, int64_t tile, const float* values, bool is_last_group) {
  constexpr int64_t kShare = kGroup / kMostPasses;
  prefetch<kShare>(next_weights + tile / kTilesInRegisters * kShare * kGroup, kGroup);
  if (is_last_group) {
    prefetch<kTilesInRegisters>(values + kGroup, kPatch);  // The next point's.
  }
}

// `FetchesAhead` is for filters too large to stay in the cache.
template <bool FetchesAhead>
RETORT_FOR_AVX2 void multiply(const Block& inputs, const Packed filters, int64_t tiles,
                              const Block& products) {
  const int64_t output_groups = filters.outputs / kGroup;
  for (int64_t point = 0; point < kPoints; ++point) {
    for (int64_t output = 0; output < output_groups; ++output) {
      for (int64_t tile = 0; tile < tiles; tile += kTilesInRegisters) {
        Sums<kTilesInRegisters> sums;
        for (int64_t input = 0; input < filters.inputs / kGroup; ++input) {
          const float* values = inputs.at(input, tile, point);
          const float* weights = filters.at(point, output, input * kGroup);
          if (FetchesAhead) {
            fetch_ahead(weights + filters.inputs * kGroup, tile, values, output + 1 == output_groups);
          }
#pragma GCC unroll 4
          for (int64_t lane = 0; lane < kGroup; ++lane) {
            sums.add(weights + lane * kGroup, values + lane, kPatch);
          }
        }
        sums.store(products.at(output, tile, point), kPatch);
      }
    }
  }
}

// `finish(sum, place, channel)` gives each output.
template <class Finisher>
void scatter(const Block& products, TileRange tiles, const Images output, Finisher finish) {
  for_each_tile(output, tiles, [&](int64_t tile, int64_t image, int64_t top, int64_t left) {
    const auto write_corner = [&](int64_t rows, int64_t columns) {
      for (int64_t channel = 0; channel < output.channels; channel += kLanes) {
        const float* points = products.points(channel, tile);
        const int64_t corner = output.offset(image, top, left) + channel;
        transform_square<kSpan>(
            kToOutputs,
            [&](int64_t column) {
              return make_line<kSpan>(
                  [&](int64_t row) { return load_vector(points + (row * kSpan + column) * kGroup); });
            },
            [&](int64_t row, int64_t column, const Vector& sum) {
              if (row < rows && column < columns) {
                const int64_t place = corner + output.offset(0, row, column);
                store_vector(finish(sum, place, channel), output.data + place);
              }
            });
      }
    };
    if (top + kTile <= output.height && left + kTile <= output.width) {
      write_corner(kTile, kTile);  // Compiled without the checks.
    } else {
      write_corner(output.height - top, output.width - left);
    }
  });
}

RETORT_FOR_AVX2 void scatter_outputs(const Block& products, TileRange tiles, const Finish finish,
                                     const Images& output) {
  if (finish.bias == nullptr && finish.residual == nullptr && !finish.relu) {
    scatter(products, tiles, output, [](const Vector& sum, int64_t, int64_t) { return sum; });
    return;
  }
  scatter(products, tiles, output, [=](const Vector& sum, int64_t place, int64_t channel) {
    Vector value = finish.bias != nullptr ? sum + load_vector(finish.bias + channel) : sum;
    value = finish.residual != nullptr ? value + load_vector(finish.residual + place) : value;
    return finish.relu ? (value < 0 ? Vector{} : value) : value;
  });
}

}  // namespace

c10::DataPtr pack(const Filters& filters) {
  c10::DataPtr memory = allocate_floats(Packed::size(filters.outputs, filters.inputs));
  at::parallel_for(0, filters.outputs / kGroup, 1, [&](int64_t begin, int64_t end) {
    for (int64_t group = begin; group < end; ++group) {
      pack_group(filters, group, {floats(memory), filters.outputs, filters.inputs});
    }
  });
  return memory;
}

void convolve(const Images& input, const c10::DataPtr& packed, const Finish& finish, const Images& output) {
  // Larger filters are read from further away, so more tiles share each reading.
  const int64_t passes = std::clamp<int64_t>(input.channels / kGroup, 1, kMostPasses);
  const int64_t block_tiles = kTilesInRegisters * passes;
  const auto multiply_block = passes == kMostPasses ? multiply<true> : multiply<false>;
  const std::vector<float> blank_row(input.offset(0, 1, 0));
  const int64_t all_tiles = count_tiles(input);
  at::parallel_for(0, divide_up(all_tiles, kTilesInRegisters), 1, [&](int64_t begin, int64_t end) {
    const Block inputs(block_tiles, input.channels);
    const Block products(block_tiles, output.channels);
    inputs.clear();  // The last product also reads the places after the last tile.
    const int64_t last = std::min(end * kTilesInRegisters, all_tiles);
    for (int64_t first = begin * kTilesInRegisters; first < last; first += block_tiles) {
      const TileRange tiles{first, std::min(block_tiles, last - first)};
      gather_inputs(input, blank_row.data(), tiles, inputs);
      multiply_block(inputs, {floats(packed), output.channels, input.channels}, tiles.count, products);
      scatter_outputs(products, tiles, finish, output);
    }
  });
}

}  // namespace retort::kernels::winograd
