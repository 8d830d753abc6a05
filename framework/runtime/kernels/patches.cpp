#include "runtime/kernels/patches.h"

#include <ATen/Parallel.h>

#include <algorithm>

#include "core/arithmetic.h"
#include "runtime/kernels/activations.h"
#include "runtime/kernels/floats.h"
#include "runtime/kernels/sums.h"

namespace retort::kernels::patches {
namespace {

constexpr int kRows = 6;
constexpr int64_t kPixelsInBlock = 16 * kRows;
// The filter gradient's tasks are parts of the pixels for slices of a patch. The shapes alone decide the
// parts, and they are added in order.
constexpr int64_t kFewestPixelsInPart = 32 * kPixelsInBlock;
constexpr int64_t kMostParts = 16;
constexpr int64_t kLongestSlice = 32 * kRows;

struct Range {
  int64_t first;
  int64_t count;
};

int64_t count_pixels(const Images& images) { return images.count * images.height * images.width; }

c10::DataPtr allocate_zeros(int64_t count) {
  c10::DataPtr memory = allocate_floats(count);
  std::fill_n(floats(memory), count, 0.0F);
  return memory;
}

// The same slice of the patches of a block of pixels, one in each row.
class Block {
 public:
  // An odd number of cache lines spreads the rows over the cache's sets.
  Block(const Images& input, Windows windows, const Images& output, int64_t longest_slice)
      : input_(input),
        windows_(windows),
        output_(output),
        stride_((divide_up(longest_slice + kLanes, kGroup) | 1) * kGroup),
        memory_(allocate_zeros(kPixelsInBlock * stride_)) {}

  int64_t stride() const { return stride_; }
  float* row(int64_t pixel) const { return floats(memory_) + pixel * stride_; }

  RETORT_FOR_AVX2 void gather(Range pixels, Range slice) const {
    const int64_t line = windows_.size * input_.channels;
    const int64_t first_line = slice.first / line;
    int64_t image = pixels.first / (output_.height * output_.width);
    int64_t y = pixels.first / output_.width % output_.height;
    int64_t x = pixels.first % output_.width;
    for (int64_t pixel = 0; pixel < pixels.count; ++pixel) {
      int64_t from = slice.first - first_line * line;
      for (int64_t done = 0, input_y = windows_.start(y) + first_line; done < slice.count;
           ++input_y, from = 0) {
        const int64_t count = std::min(line - from, slice.count - done);
        copy_line(image, input_y, {windows_.start(x) * input_.channels + from, count}, row(pixel) + done);
        done += count;
      }
      x = x + 1 < output_.width ? x + 1 : 0;
      y += x == 0 ? 1 : 0;
      if (y == output_.height) {
        y = 0;
        ++image;
      }
    }
  }

 private:
  // Values of one row of an image, which are zero outside it. It may write up to a vector too much.
  void copy_line(int64_t image, int64_t y, Range values, float* to) const {
    const int64_t width = y >= 0 && y < input_.height ? input_.offset(0, 1, 0) : 0;
    const int64_t start = input_.offset(image, y, 0) + values.first;
    const bool is_inside = values.first >= 0 && values.first + values.count <= width;
    if (is_inside && start + values.count + kLanes <= input_.offset(input_.count, 0, 0)) {
      const float* from = input_.data + start;
      for (int64_t index = 0; index < values.count; index += kLanes) {
        store_vector(load_vector(from + index), to + index);
      }
      return;
    }
    std::fill_n(to, values.count, 0.0F);
    const int64_t begin = std::max<int64_t>(-values.first, 0);
    if (const int64_t end = std::min(values.count, width - values.first); width > 0 && begin < end) {
      std::copy(input_.data + (start + begin), input_.data + (start + end), to + begin);
    }
  }

  Images input_;
  Windows windows_;
  Images output_;
  int64_t stride_;
  c10::DataPtr memory_;
};

// `products` has a row of `groups` for each pixel.
RETORT_FOR_AVX2 void multiply(const Block& block, int64_t pixels, const float* packed, int64_t length,
                              int64_t groups, float* products) {
  const int64_t stride = block.stride();
  for (int64_t group = 0; group < groups; ++group) {
    for (int64_t pixel = 0; pixel < pixels; pixel += kRows) {
      const float* values = block.row(pixel);
      const float* weights = packed + group * length * kGroup;
      Sums<kRows> sums;
#pragma GCC unroll 2
      for (int64_t index = 0; index < length; ++index) {
        sums.add(weights + index * kGroup, values + index, stride);
      }
      sums.store(products + (pixel * groups + group) * kGroup, groups * kGroup);
    }
  }
}

RETORT_FOR_AVX2 void finish(const float* products, Range pixels, const float* bias, Activation activation,
                            const Images output) {
  with_constant(activation, [&](auto constant) {
    for (int64_t pixel = 0; pixel < pixels.count; ++pixel) {
      const float* sums = products + pixel * divide_up(output.channels, kGroup) * kGroup;
      float* results = output.data + (pixels.first + pixel) * output.channels;
#pragma omp simd
      for (int64_t channel = 0; channel < output.channels; ++channel) {
        results[channel] = activated(constant, sums[channel] + bias[channel]);
      }
    }
  });
}

// As [group][pixel][lane]. Lanes past the last channel stay as they are.
RETORT_FOR_AVX2 void gather_groups(const Images images, Range pixels, float* groups) {
  for (int64_t pixel = 0; pixel < pixels.count; ++pixel) {
    const float* from = images.data + (pixels.first + pixel) * images.channels;
    const auto place = [&](int64_t channel) {
      return groups + (channel / kGroup * kPixelsInBlock + pixel) * kGroup + channel % kGroup;
    };
    int64_t channel = 0;
    for (; channel + kLanes <= images.channels; channel += kLanes) {
      store_vector(load_vector(from + channel), place(channel));
    }
    if (channel < images.channels) {
      std::copy(from + channel, from + images.channels, place(channel));
    }
  }
}

// `totals` is [value / kRows][group][value % kRows][lane].
RETORT_FOR_AVX2 void add_outer_products(const Block& block, int64_t pixels, int64_t length,
                                        const float* gradients, int64_t groups, float* totals) {
  const int64_t stride = block.stride();
  for (int64_t value = 0; value < length; value += kRows) {
    for (int64_t group = 0; group < groups; ++group, totals += kRows * kGroup) {
      const float* values = block.row(0) + value;
      const float* group_gradients = gradients + group * kPixelsInBlock * kGroup;
      Sums<kRows> sums(totals);
#pragma GCC unroll 2
      for (int64_t pixel = 0; pixel < pixels; ++pixel) {
        sums.add(group_gradients + pixel * kGroup, values + pixel * stride, 1);
      }
      sums.store(totals, kGroup);
    }
  }
}

// Each part is laid out as the `totals` above.
void add_parts(float* parts, int64_t count, int64_t outputs, int64_t length, float* gradient) {
  const int64_t groups = divide_up(outputs, kGroup);
  const int64_t part_size = divide_up(length, kRows) * groups * kRows * kGroup;
  at::parallel_for(0, groups, 1, [&](int64_t begin, int64_t end) {
    for (int64_t group = begin; group < end; ++group) {
      for (int64_t value = 0; value < length; ++value) {
        float* sums = parts + ((value / kRows * groups + group) * kRows + value % kRows) * kGroup;
        for (int64_t part = 1; part < count; ++part) {
          std::transform(sums, sums + kGroup, sums + part * part_size, sums, std::plus());
        }
        for (int64_t lane = 0; lane < std::min(kGroup, outputs - group * kGroup); ++lane) {
          gradient[(group * kGroup + lane) * length + value] = sums[lane];
        }
      }
    }
  });
}

}  // namespace

c10::DataPtr pack(const float* filters, int64_t outputs, int64_t length) {
  c10::DataPtr memory = allocate_zeros(divide_up(outputs, kGroup) * length * kGroup);
  for (int64_t output = 0; output < outputs; ++output) {
    for (int64_t value = 0; value < length; ++value) {
      floats(memory)[(output / kGroup * length + value) * kGroup + output % kGroup] = *filters++;
    }
  }
  return memory;
}

void convolve(const Images& input, Windows windows, const c10::DataPtr& packed, const float* bias,
              Activation activation, const Images& output) {
  const int64_t length = windows.size * windows.size * input.channels;
  const int64_t groups = divide_up(output.channels, kGroup);
  const int64_t all_pixels = count_pixels(output);
  const c10::DataPtr no_bias = allocate_zeros(output.channels);
  at::parallel_for(0, all_pixels, kPixelsInBlock, [&](int64_t begin, int64_t end) {
    const Block block(input, windows, output, length);
    const c10::DataPtr products = allocate_floats(kPixelsInBlock * groups * kGroup);
    for (int64_t first = begin; first < end; first += kPixelsInBlock) {
      const Range pixels{first, std::min(kPixelsInBlock, end - first)};
      block.gather(pixels, {0, length});
      multiply(block, pixels.count, floats(packed), length, groups, floats(products));
      finish(floats(products), pixels, bias != nullptr ? bias : floats(no_bias), activation, output);
    }
  });
}

void filter_gradient(const Images& input, Windows windows, const Images& output_gradient, float* gradient) {
  const int64_t length = windows.size * windows.size * input.channels;
  const int64_t groups = divide_up(output_gradient.channels, kGroup);
  const int64_t all_pixels = count_pixels(output_gradient);
  const int64_t parts = std::clamp<int64_t>(all_pixels / kFewestPixelsInPart, 1, kMostParts);
  const int64_t slices = divide_up(length, kLongestSlice);
  const int64_t slice_length = divide_up(length, slices * kRows) * kRows;
  const int64_t padded_length = divide_up(length, kRows) * kRows;
  const c10::DataPtr totals = allocate_floats(parts * padded_length * groups * kGroup);
  at::parallel_for(0, parts * slices, 1, [&](int64_t begin, int64_t end) {
    const Block block(input, windows, output_gradient, slice_length);
    const c10::DataPtr gradients = allocate_zeros(groups * kPixelsInBlock * kGroup);
    for (int64_t task = begin; task < end; ++task) {
      const int64_t part = task / slices;
      const int64_t start = std::min(task % slices * slice_length, padded_length);
      const Range slice{start, std::min(slice_length, length - start)};
      float* sums = floats(totals) + (part * padded_length + start) * groups * kGroup;
      std::fill_n(sums, std::min(slice_length, padded_length - start) * groups * kGroup, 0.0F);
      const int64_t last = all_pixels * (part + 1) / parts;
      for (int64_t first = all_pixels * part / parts; first < last; first += kPixelsInBlock) {
        const Range pixels{first, std::min(kPixelsInBlock, last - first)};
        block.gather(pixels, slice);
        gather_groups(output_gradient, pixels, floats(gradients));
        add_outer_products(block, pixels.count, slice.count, floats(gradients), groups, sums);
      }
    }
  });
  add_parts(floats(totals), parts, output_gradient.channels, length, gradient);
}

}  // namespace retort::kernels::patches
