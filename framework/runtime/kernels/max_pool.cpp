#include "runtime/kernels/max_pool.h"

#include <ATen/Parallel.h>

#include <algorithm>
#include <array>

#include "runtime/kernels/vector.h"

namespace retort::kernels {
namespace {

template <int Size>
using Window = std::array<int64_t, Size * Size>;

// Calls `visit(places in the input, channel, place in the output)` for each vector of one image's outputs.
// The image's edge stands in for the padding, which changes no maximum.
template <int Size, class Visit>
void for_each_window(const Images input, const Images output, int64_t image, Visit visit) {
  constexpr int kPadding = Size - 2;
  for (int64_t y = 0; y < output.height; ++y) {
    for (int64_t x = 0; x < output.width; ++x) {
      Window<Size> window;
#pragma GCC unroll 9
      for (int corner = 0; corner < Size * Size; ++corner) {
        const auto place = [](int64_t pixel, int64_t pixels) {
          return kPadding > 0 ? std::clamp<int64_t>(pixel - kPadding, 0, pixels - 1) : pixel;
        };
        window[corner] = input.offset(image, place(2 * y + corner / Size, input.height),
                                      place(2 * x + corner % Size, input.width));
      }
      for (int64_t channel = 0; channel < output.channels; channel += kLanes) {
        visit(window, channel, output.offset(image, y, x) + channel);
      }
    }
  }
}

struct Maximum {
  Vector value;
  // Its place in the window.
  Vector corner;
};

template <int Size>
Maximum find_maximum(const float* input, const Window<Size>& window) {
  Maximum best{load_vector(input + window[0]), {}};
#pragma GCC unroll 9
  for (int corner = 1; corner < Size * Size; ++corner) {
    const Vector value = load_vector(input + window[corner]);
    const Vector index = Vector{} + static_cast<float>(corner);
    // Only a NaN differs from itself.
    const auto wins = (value > best.value) | (value != value);  // NOLINT(misc-redundant-expression)
    best = {wins ? value : best.value, wins ? index : best.corner};
  }
  return best;
}

template <int Size>
RETORT_FOR_AVX2 void pool_image(const Images input, const Images output, int64_t image) {
  for_each_window<Size>(
      input, output, image, [&](const Window<Size>& window, int64_t channel, int64_t place) {
        store_vector(find_maximum<Size>(input.data + channel, window).value, output.data + place);
      });
}

// Windows that overlap add to `input_gradient`.
template <int Size>
RETORT_FOR_AVX2 void unpool_image(const Images input, const Images gradient, float* input_gradient,
                                  int64_t image) {
  for_each_window<Size>(input, gradient, image,
                        [&](const Window<Size>& window, int64_t channel, int64_t place) {
                          const Vector winner = find_maximum<Size>(input.data + channel, window).corner;
                          const Vector value = load_vector(gradient.data + place);
#pragma GCC unroll 9
                          for (int corner = 0; corner < Size * Size; ++corner) {
                            float* to = input_gradient + channel + window[corner];
                            const Vector share = winner == static_cast<float>(corner) ? value : Vector{};
                            store_vector(Size > 2 ? load_vector(to) + share : share, to);
                          }
                        });
}

}  // namespace

void max_pool_forward(const Images& input, int64_t size, const Images& output) {
  at::parallel_for(0, input.count, 1, [&](int64_t begin, int64_t end) {
    for (int64_t image = begin; image < end; ++image) {
      (size == 2 ? pool_image<2> : pool_image<3>)(input, output, image);
    }
  });
}

void max_pool_backward(const Images& input, int64_t size, const Images& output_gradient,
                       const Images& input_gradient) {
  const bool has_unread_edge = input.height % 2 != 0 || input.width % 2 != 0;
  at::parallel_for(0, input.count, 1, [&](int64_t begin, int64_t end) {
    for (int64_t image = begin; image < end; ++image) {
      if (size > 2 || has_unread_edge) {
        std::fill_n(input_gradient.data + input.offset(image, 0, 0), input.offset(1, 0, 0), 0.0F);
      }
      (size == 2 ? unpool_image<2> : unpool_image<3>)(input, output_gradient, input_gradient.data, image);
    }
  });
}

}  // namespace retort::kernels
