#include "data/kernels/resample.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <optional>

#include "core/arithmetic.h"
#include "data/kernels/dispatch.h"

// Vectors can mix rows but not neighbours in a row. So the pass across turns a strip of rows on its side,
// mixes what were its columns, and turns the result back.
namespace retort::kernels {
namespace {

// Pillow's fixed point: with a byte and a sign, and room for overshoot, a sum fills 32 bits.
constexpr int kWeightBits = 22;
constexpr int64_t kStrip = 32;
constexpr int64_t kTile = 16;

using Words = int32_t __attribute__((vector_size(kStrip)));
using TileRow = uint8_t __attribute__((vector_size(kTile)));

std::vector<int32_t> in_fixed_point(const std::vector<double>& weights) {
  std::vector<int32_t> fixed(weights.size());
  std::ranges::transform(weights, fixed.begin(), [](double weight) {
    return static_cast<int32_t>(weight * (1U << kWeightBits) + std::copysign(0.5, weight));
  });
  return fixed;
}

// NOLINTBEGIN(bugprone-signed-bitwise): the lanes hold signed sums.
// The weighted sum of runs of kStrip bytes that are `step` apart. Each byte of a word has its own sum.
Words mix(const uint8_t* bytes, int64_t step, const int32_t* weights, int64_t count) {
  constexpr Words kZero{};
  constexpr Words kHalf = kZero + (1 << (kWeightBits - 1));
  std::array<Words, 4> sums{kHalf, kHalf, kHalf, kHalf};
  for (int64_t tap = 0; tap < count; ++tap) {
    Words run;
    std::memcpy(&run, bytes + tap * step, kStrip);
    for (int byte = 0; byte < 4; ++byte) {
      sums[byte] += ((run >> (8 * byte)) & 255) * weights[tap];
    }
  }
  Words mixed{};
  for (int byte = 0; byte < 4; ++byte) {
    Words value = sums[byte] >> kWeightBits;
    value = value < kZero ? kZero : value;
    value = value > 255 ? kZero + 255 : value;
    mixed |= value << (8 * byte);
  }
  return mixed;
}
// NOLINTEND(bugprone-signed-bitwise)

// Interleaving the two halves of a square four times transposes it.
void transpose_tile(const uint8_t* from, int64_t from_step, uint8_t* to, int64_t to_step) {
  std::array<TileRow, kTile> rows;
#pragma GCC unroll 16
  for (int64_t row = 0; row < kTile; ++row) {
    std::memcpy(&rows[row], from + row * from_step, kTile);
  }
#pragma GCC unroll 4
  for (int round = 0; round < 4; ++round) {
    std::array<TileRow, kTile> woven;
#pragma GCC unroll 8
    for (int64_t row = 0; row < kTile / 2; ++row) {
      const TileRow upper = rows[row];
      const TileRow lower = rows[row + kTile / 2];
      woven[2 * row] =
          __builtin_shufflevector(upper, lower, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
      woven[2 * row + 1] =
          __builtin_shufflevector(upper, lower, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    }
    rows = woven;
  }
#pragma GCC unroll 16
  for (int64_t row = 0; row < kTile; ++row) {
    std::memcpy(to + row * to_step, &rows[row], kTile);
  }
}

// Both sides are at least kTile. The last tiles overlap those before them.
void transpose(const uint8_t* from, int64_t from_step, Extent size, uint8_t* to, int64_t to_step) {
  for (int64_t rows_done = 0; rows_done < size.height; rows_done += kTile) {
    const int64_t row = std::min(rows_done, size.height - kTile);
    for (int64_t columns_done = 0; columns_done < size.width; columns_done += kTile) {
      const int64_t column = std::min(columns_done, size.width - kTile);
      transpose_tile(from + row * from_step + column, from_step, to + column * to_step + row, to_step);
    }
  }
}

// Writes each channel of each column as a run of kStrip bytes.
void turn_strip(const PixelView& strip, uint8_t* runs) {
  const Extent bytes{strip.size.height, strip.size.width * strip.channels};
  if (strip.column_step == strip.channels && std::min(bytes.height, bytes.width) >= kTile) {
    transpose(strip.data, strip.row_step, bytes, runs, kStrip);
    return;
  }
  const int64_t row_step = strip.row_step;
  for (int64_t column = 0; column < strip.size.width; ++column) {
    for (int64_t channel = 0; channel < strip.channels; ++channel, runs += kStrip) {
      const uint8_t* top = strip.at(0, column) + channel;
#pragma GCC unroll 8
      for (int64_t row = 0; row < bytes.height; ++row) {
        runs[row] = top[row * row_step];
      }
    }
  }
}

int64_t whole_strips(int64_t length) { return divide_up(length, kStrip) * kStrip; }

// The result has the planes one below the other, each padded to whole strips both ways.
Picture resample_across(const PixelView& source, const Taps& taps) {
  const Extent room{whole_strips(source.size.height), whole_strips(taps.outputs())};
  Picture planes({source.channels * room.height, room.width}, 1);
  const std::vector<int32_t> weights = in_fixed_point(taps.weights);
  const int64_t column_step = source.channels * kStrip;
  const int64_t width = taps.width;
  std::vector<uint8_t> turned(source.size.width * column_step);
  std::vector<uint8_t> mixed(room.width * kStrip);
  for (int64_t rows_done = 0; rows_done < source.size.height; rows_done += kStrip) {
    const int64_t top = std::max<int64_t>(std::min(rows_done, source.size.height - kTile), 0);
    const int64_t rows = std::min(kStrip, source.size.height - top);
    turn_strip(source.part({{top, 0}, {rows, source.size.width}}), turned.data());
    for (int64_t channel = 0; channel < source.channels; ++channel) {
      const uint8_t* runs = turned.data() + channel * kStrip;
      const int32_t* own_weights = weights.data();
      uint8_t* out = mixed.data();
      for (const int64_t first : taps.firsts) {
        const Words run = mix(runs + first * column_step, column_step, own_weights, width);
        std::memcpy(out, &run, kStrip);
        own_weights += width;
        out += kStrip;
      }
      transpose(mixed.data(), kStrip, {room.width, kStrip}, planes.view.at(channel * room.height + top, 0),
                room.width);
    }
  }
  return planes;
}

// A copy whose rows are plain runs of bytes, with room to read a whole strip from each.
Picture packed(const PixelView& source) {
  Picture copy({source.size.height, whole_strips(source.size.width)}, source.channels);
  std::vector<uint8_t> turned(copy.view.row_step * kStrip);
  std::vector<uint8_t> rows(turned.size());
  for (int64_t top = 0; top < source.size.height; top += kStrip) {
    const int64_t count = std::min(kStrip, source.size.height - top);
    turn_strip(source.part({{top, 0}, {count, source.size.width}}), turned.data());
    transpose(turned.data(), kStrip, {copy.view.row_step, kStrip}, rows.data(), copy.view.row_step);
    std::copy_n(rows.begin(), count * copy.view.row_step, copy.view.at(top, 0));
  }
  copy.view.size = source.size;
  return copy;
}

// The channels stay side by side.
void resample_down(PixelView source, const Taps& taps, uint8_t* out) {
  const int64_t bytes = source.size.width * source.channels;
  std::optional<Picture> copy;
  if (source.column_step != source.channels || bytes < kStrip) {
    source = copy.emplace(packed(source)).view;
  }
  const std::vector<int32_t> weights = in_fixed_point(taps.weights);
  const int64_t width = taps.width;
  const int32_t* own_weights = weights.data();
  for (const int64_t first : taps.firsts) {
    for (int64_t done = 0; done < bytes; done += kStrip) {
      const int64_t start = std::max<int64_t>(std::min(done, bytes - kStrip), 0);
      const Words run = mix(source.at(first, 0) + start, source.row_step, own_weights, width);
      bytes >= kStrip ? std::memcpy(out + start, &run, kStrip) : std::memcpy(out, &run, bytes);
    }
    own_weights += width;
    out += bytes;
  }
}

void resample_in_two_passes(PixelView source, const Resampling& plan, uint8_t* planes) {
  const Extent size = plan.size();
  std::optional<Picture> shortened;
  if (plan.goes_down_first) {
    shortened.emplace(Extent{size.height, source.size.width}, source.channels);
    resample_down(source, plan.down, shortened->view.data);
    source = shortened->view;
  }
  const Picture narrowed = resample_across(source, plan.across);
  for (int64_t channel = 0; channel < source.channels; ++channel, planes += size.area()) {
    const PixelView plane = narrowed.view.part(
        {{channel * whole_strips(source.size.height), 0}, {source.size.height, size.width}});
    if (plan.goes_down_first) {
      for (int64_t row = 0; row < size.height; ++row) {
        std::copy_n(plane.at(row, 0), size.width, planes + row * size.width);
      }
    } else {
      resample_down(plane, plan.down, planes);
    }
  }
}

}  // namespace

void resample_bytes(const PixelView& source, const Resampling& plan, uint8_t* planes) {
  run_with_best_instructions([&] { resample_in_two_passes(source, plan, planes); });
}

void resample_floats(const float* source, int64_t row_step, const Resampling& plan, float* plane) {
  const Taps& down = plan.down;
  const Taps& across = plan.across;
  std::vector<float> line(across.length);
  for (int64_t row = 0; row < down.outputs(); ++row) {
    std::ranges::fill(line, 0.0F);
    for (int64_t tap = 0; tap < down.width; ++tap) {
      const auto weight = static_cast<float>(down.weights[row * down.width + tap]);
      const float* from = source + (down.firsts[row] + tap) * row_step;
      for (int64_t column = 0; column < across.length; ++column) {
        line[column] += weight * from[column];
      }
    }
    for (int64_t column = 0; column < across.outputs(); ++column) {
      double sum = 0;
      for (int64_t tap = 0; tap < across.width; ++tap) {
        sum += across.weights[column * across.width + tap] * line[across.firsts[column] + tap];
      }
      *plane++ = static_cast<float>(sum);
    }
  }
}

}  // namespace retort::kernels
