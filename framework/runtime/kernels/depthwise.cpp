#include "runtime/kernels/depthwise.h"

#include <ATen/Parallel.h>

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "core/arithmetic.h"
#include "runtime/kernels/vector.h"

namespace retort::kernels::depthwise {
namespace {

constexpr int kInRegisters = 6;
constexpr int64_t kMostParts = 16;

// The last vector of channels overlaps the one before it, if they do not come out even.
int64_t first_channel(int64_t vector, int64_t channels) {
  return std::min(vector * kLanes, channels - kLanes);
}

// A place in the filter, and the place in the source that it multiplies.
struct Tap {
  int64_t filter;
  int64_t source;
};

// Which places along one axis of the source each place of the result sums. Both passes are such sums.
struct Reach {
  Windows windows;
  bool is_backward;

  // Away from the edges, results this far apart have the same taps, with sources that far apart.
  int64_t result_step() const { return is_backward ? windows.stride : 1; }
  int64_t source_step() const { return is_backward ? 1 : windows.stride; }

  std::vector<Tap> taps(int64_t result, int64_t sources) const {
    std::vector<Tap> found;
    for (int64_t filter = 0; filter < windows.size; ++filter) {
      const int64_t place = is_backward ? result + windows.padding - filter : windows.start(result) + filter;
      if (place >= 0 && place % result_step() == 0 && place / result_step() < sources) {
        found.push_back({filter, place / result_step()});
      }
    }
    return found;
  }
};

// Columns of the result, a step apart, that use the same places in the filter. The taps are the first one's.
struct Run {
  int64_t first;
  int64_t count;
  std::vector<Tap> taps;
};

std::vector<Run> runs_of(const Reach& reach, int64_t results, int64_t sources) {
  std::vector<Run> runs;
  for (int64_t phase = 0; phase < reach.result_step(); ++phase) {
    for (int64_t column = phase; column < results; column += reach.result_step()) {
      std::vector<Tap> taps = reach.taps(column, sources);
      if (column > phase && std::ranges::equal(taps, runs.back().taps, {}, &Tap::filter, &Tap::filter)) {
        ++runs.back().count;
      } else {
        runs.push_back({column, 1, std::move(taps)});
      }
    }
  }
  return runs;
}

// Its taps and steps count floats.
struct Summation {
  std::span<const Tap> taps;
  const float* filters;
  int64_t channels;
  int64_t source_step;
  int64_t result_step;

  template <int Pixels>
  void write(const float* source, float* result) const {
    for (int64_t vector = 0; vector * kLanes < channels; ++vector) {
      const int64_t channel = first_channel(vector, channels);
      std::array<Vector, Pixels> sums{};
      for (const Tap tap : taps) {
        const Vector weight = load_vector(filters + tap.filter + channel);
#pragma GCC unroll 6
        for (int pixel = 0; pixel < Pixels; ++pixel) {
          sums[pixel] += weight * load_vector(source + tap.source + channel + pixel * source_step);
        }
      }
#pragma GCC unroll 6
      for (int pixel = 0; pixel < Pixels; ++pixel) {
        store_vector(sums[pixel], result + channel + pixel * result_step);
      }
    }
  }

  // As many pixels at a time as there are left, up to `Pixels`.
  template <int Pixels>
  void write_run(const float* source, float* result, int64_t count) const {
    for (; count >= Pixels; count -= Pixels, source += Pixels * source_step, result += Pixels * result_step) {
      write<Pixels>(source, result);
    }
    if constexpr (Pixels > 1) {
      write_run<Pixels - 1>(source, result, count);
    }
  }
};

RETORT_FOR_AVX2 void write_run(const Summation summation, const float* source, float* result, int64_t count) {
  summation.write_run<kInRegisters>(source, result, count);
}

void sum_taps(const Images& source, const Reach& reach, const float* filters, const Images& result) {
  const int64_t channels = source.channels;
  const std::vector<Run> runs = runs_of(reach, result.width, source.width);
  at::parallel_for(0, result.count * result.height, 1, [&](int64_t begin, int64_t end) {
    std::vector<Tap> taps(reach.windows.size * reach.windows.size);
    for (int64_t line = begin; line < end; ++line) {
      const int64_t image = line / result.height;
      const int64_t y = line % result.height;
      const std::vector<Tap> rows = reach.taps(y, source.height);
      for (const Run& run : runs) {
        auto next = taps.begin();
        for (const Tap row : rows) {
          for (const Tap column : run.taps) {
            *next++ = {(row.filter * reach.windows.size + column.filter) * channels,
                       source.offset(image, row.source, column.source)};
          }
        }
        write_run({{taps.begin(), next},
                   filters,
                   channels,
                   reach.source_step() * channels,
                   reach.result_step() * channels},
                  source.data, result.data + result.offset(image, y, run.first), run.count);
      }
    }
  });
}

// Adds one row of outputs to one row of the filters. `totals` is [vector][column][lane].
template <int Size>
RETORT_FOR_AVX2 void add_row(const float* inputs, int64_t input_width, const Windows windows,
                             const float* gradients, int64_t width, int64_t channels, float* totals) {
  for (int64_t vector = 0; vector * kLanes < channels; ++vector) {
    const int64_t channel = first_channel(vector, channels);
    std::array<Vector, Size> sums{};
    for (int64_t x = 0; x < width; ++x) {
      const Vector gradient = load_vector(gradients + x * channels + channel);
      const int64_t left = windows.start(x);
      const auto add_columns = [&](bool is_inside) {
#pragma GCC unroll 5
        for (int column = 0; column < Size; ++column) {
          if (is_inside || (left + column >= 0 && left + column < input_width)) {
            sums[column] += gradient * load_vector(inputs + ((left + column) * channels + channel));
          }
        }
      };
      if (left >= 0 && left + Size <= input_width) {
        add_columns(true);  // Compiled without the checks.
      } else {
        add_columns(false);
      }
    }
#pragma GCC unroll 5
    for (int column = 0; column < Size; ++column, totals += kLanes) {
      store_vector(load_vector(totals) + sums[column], totals);
    }
  }
}

}  // namespace

void convolve(const Images& input, Windows windows, const float* filters, const Images& output) {
  sum_taps(input, {windows, /*is_backward=*/false}, filters, output);
}

void input_gradient(const Images& output_gradient, Windows windows, const float* filters,
                    const Images& gradient) {
  sum_taps(output_gradient, {windows, /*is_backward=*/true}, filters, gradient);
}

void filter_gradient(const Images& input, Windows windows, const Images& output_gradient, float* gradient) {
  const int64_t size = windows.size;
  const int64_t channels = input.channels;
  const int64_t row_size = divide_up(channels, kLanes) * size * kLanes;
  const int64_t lines = output_gradient.count * output_gradient.height;
  const int64_t parts = std::min(lines, kMostParts);
  std::vector<float> totals(parts * size * row_size);
  const auto add = size == 3 ? add_row<3> : add_row<5>;
  at::parallel_for(0, parts, 1, [&](int64_t begin, int64_t end) {
    for (int64_t part = begin; part < end; ++part) {
      for (int64_t line = lines * part / parts; line < lines * (part + 1) / parts; ++line) {
        const int64_t image = line / output_gradient.height;
        const int64_t y = line % output_gradient.height;
        for (const Tap row : Reach{windows, /*is_backward=*/false}.taps(y, input.height)) {
          add(input.data + input.offset(image, row.source, 0), input.width, windows,
              output_gradient.data + output_gradient.offset(image, y, 0), output_gradient.width, channels,
              &totals[(part * size + row.filter) * row_size]);
        }
      }
    }
  });
  const auto total = std::span(totals).first(size * row_size);
  for (int64_t part = 1; part < parts; ++part) {
    std::ranges::transform(total, std::span(totals).subspan(part * total.size()), total.begin(), std::plus());
  }
  for (int64_t tap = 0; tap < size * size; ++tap) {
    for (int64_t vector = 0; vector * kLanes < channels; ++vector) {
      std::copy_n(&total[tap / size * row_size + (vector * size + tap % size) * kLanes], kLanes,
                  gradient + tap * channels + first_channel(vector, channels));
    }
  }
}

}  // namespace retort::kernels::depthwise
