#include <ATen/Parallel.h>

#include <numeric>
#include <vector>

#include "runtime/kernels/winograd_blocks.h"

namespace retort::kernels::winograd {
namespace {

// A task is one part of the tiles for one slice of the output channels. The shapes alone decide the parts,
// and they are added in order, so the threads do not change the sum.
constexpr int64_t kFewestTilesInPart = 128;
constexpr int64_t kMostParts = 16;
constexpr int64_t kWidestSlice = 64;
constexpr int64_t kTaps = 9;

struct Workspace {
  Block inputs;
  Block gradients;
  c10::DataPtr sums;
};

RETORT_FOR_AVX2 void gather_both(const Images& input, const Images& gradient, int64_t first_output,
                                 const float* blank_row, TileRange tiles, const Workspace& work) {
  gather<kSpan>(kFromInputs, input, 0, blank_row, tiles, work.inputs);
  gather<kTile>(kFromOutputs, gradient, first_output, blank_row, tiles, work.gradients);
}

// For the inputs of one group that start at `First`.
template <int First, int Rows>
void add_rows(const float* values, const float* gradients, int64_t tiles, float* total) {
  Sums<Rows> sums(total + First * kGroup);
#pragma GCC unroll 2
  for (int64_t tile = 0; tile < tiles; ++tile) {
    sums.add(gradients + tile * kPatch, values + tile * kPatch + First, 1);
  }
  sums.store(total + First * kGroup, kGroup);
}

RETORT_FOR_AVX2 void add_outer_products(const Workspace& work, int64_t tiles, const Packed total) {
  for (int64_t point = 0; point < kPoints; ++point) {
    for (int64_t input = 0; input < total.inputs / kGroup; ++input) {
      const float* values = work.inputs.at(input, 0, point);
      for (int64_t output = 0; output < total.outputs / kGroup; ++output) {
        const float* gradients = work.gradients.at(output, 0, point);
        float* sums = total.at(point, output, input * kGroup);
        add_rows<0, 6>(values, gradients, tiles, sums);
        add_rows<6, 5>(values, gradients, tiles, sums);
        add_rows<11, 5>(values, gradients, tiles, sums);
      }
    }
  }
}

// `taps` has neighbouring outputs side by side.
RETORT_FOR_AVX2 void unpack(const Packed packed, const Filters taps, int64_t first_output) {
  for (int64_t group = 0; group < packed.outputs / kGroup; ++group) {
    for (int64_t input = 0; input < packed.inputs; ++input) {
      for (const int64_t half : {int64_t{0}, kLanes}) {
        transform_square<kSpan>(
            kToTaps,
            [&](int64_t column) {
              return make_line<kSpan>([&](int64_t row) {
                return load_vector(packed.at(row * kSpan + column, group, input) + half);
              });
            },
            [&](int64_t row, int64_t column, const Vector& value) {
              store_vector(value, &taps.at(first_output + group * kGroup + half, input, row, column));
            });
      }
    }
  }
}

// `parts` are each [input][row][column][output].
void add_parts(float* parts, int64_t count, const Filters& gradient) {
  const int64_t lines = kTaps * gradient.inputs;
  at::parallel_for(0, lines, kTaps * kGroup, [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) {
      float* sums = parts + line * gradient.outputs;
      for (int64_t part = 1; part < count; ++part) {
        std::transform(sums, sums + gradient.outputs, sums + part * lines * gradient.outputs, sums,
                       std::plus());
      }
    }
    for (int64_t output = 0; output < gradient.outputs; ++output) {
      for (int64_t line = begin; line < end; ++line) {
        gradient.at(output, line / kTaps, line % kTaps / 3, line % 3) =
            parts[line * gradient.outputs + output];
      }
    }
  });
}

}  // namespace

void filter_gradient(const Images& input, const Images& output_gradient, const Filters& gradient) {
  const int64_t block_tiles = std::min<int64_t>(input.channels, 64);
  const int64_t all_tiles = count_tiles(input);
  const int64_t part_tiles = std::max(kFewestTilesInPart, divide_up(all_tiles, kMostParts));
  const int64_t parts = divide_up(all_tiles, part_tiles);
  const int64_t slice = std::gcd(gradient.outputs, kWidestSlice);
  const int64_t slices = gradient.outputs / slice;
  const int64_t outputs = gradient.outputs;
  const int64_t part_size = gradient.inputs * kTaps * outputs;
  const int64_t packed_size = Packed::size(slice, gradient.inputs);
  const c10::DataPtr partial = allocate_floats(parts * part_size);
  const std::vector<float> blank_row(input.width * std::max(gradient.inputs, outputs));
  at::parallel_for(0, parts * slices, 1, [&](int64_t begin, int64_t end) {
    const Workspace work{{block_tiles, input.channels}, {block_tiles, slice}, allocate_floats(packed_size)};
    const Packed total{floats(work.sums), slice, gradient.inputs};
    for (int64_t task = begin; task < end; ++task) {
      const int64_t part = task / slices;
      const int64_t first_output = task % slices * slice;
      const int64_t last = std::min((part + 1) * part_tiles, all_tiles);
      std::fill_n(total.data, packed_size, 0.0F);
      for (int64_t first = part * part_tiles; first < last; first += block_tiles) {
        const TileRange tiles{first, std::min(block_tiles, last - first)};
        gather_both(input, output_gradient, first_output, blank_row.data(), tiles, work);
        add_outer_products(work, tiles.count, total);
      }
      unpack(total,
             {floats(partial) + part * part_size, outputs, gradient.inputs, 1, kTaps * outputs, 3 * outputs,
              outputs},
             first_output);
    }
  });
  add_parts(floats(partial), parts, gradient);
}

}  // namespace retort::kernels::winograd
