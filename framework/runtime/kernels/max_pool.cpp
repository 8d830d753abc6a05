#include "runtime/kernels/max_pool.h"

#include <ATen/Parallel.h>

#include <algorithm>
#include <array>

#include "runtime/kernels/vector.h"

namespace retort::kernels {
namespace {

using Window = std::array<int64_t, 4>;

// Calls `visit(places in the input, place in the output)` for each vector of one image's outputs.
template <class Visit>
void for_each_window(const Images input, const Images output, int64_t image, Visit visit) {
  for (int64_t y = 0; y < output.height; ++y) {
    for (int64_t x = 0; x < output.width; ++x) {
      for (int64_t channel = 0; channel < output.channels; channel += kLanes) {
        const int64_t upper = input.offset(image, 2 * y, 2 * x) + channel;
        const int64_t lower = upper + input.offset(0, 1, 0);
        visit(Window{upper, upper + input.channels, lower, lower + input.channels},
              output.offset(image, y, x) + channel);
      }
    }
  }
}

struct Maximum {
  Vector value;
  // Its place in the window.
  Vector corner;
};

Maximum find_maximum(const float* input, const Window& window) {
  Maximum best{load_vector(input + window[0]), {}};
  for (int corner = 1; corner < 4; ++corner) {
    const Vector value = load_vector(input + window[corner]);
    const Vector index = Vector{} + static_cast<float>(corner);
    // Only a NaN differs from itself.
    const auto wins = (value > best.value) | (value != value);  // NOLINT(misc-redundant-expression)
    best = {wins ? value : best.value, wins ? index : best.corner};
  }
  return best;
}

RETORT_FOR_AVX2 void pool_image(const Images input, const Images output, int64_t image) {
  for_each_window(input, output, image, [&](const Window& window, int64_t place) {
    store_vector(find_maximum(input.data, window).value, output.data + place);
  });
}

RETORT_FOR_AVX2 void unpool_image(const Images input, const Images gradient, float* input_gradient,
                                  int64_t image) {
  for_each_window(input, gradient, image, [&](const Window& window, int64_t place) {
    const Vector winner = find_maximum(input.data, window).corner;
    const Vector value = load_vector(gradient.data + place);
    for (int corner = 0; corner < 4; ++corner) {
      store_vector(winner == static_cast<float>(corner) ? value : Vector{}, input_gradient + window[corner]);
    }
  });
}

}  // namespace

void max_pool_forward(const Images& input, const Images& output) {
  at::parallel_for(0, input.count, 1, [&](int64_t begin, int64_t end) {
    for (int64_t image = begin; image < end; ++image) {
      pool_image(input, output, image);
    }
  });
}

void max_pool_backward(const Images& input, const Images& output_gradient, const Images& input_gradient) {
  const bool has_unread_edge = input.height % 2 != 0 || input.width % 2 != 0;
  at::parallel_for(0, input.count, 1, [&](int64_t begin, int64_t end) {
    for (int64_t image = begin; image < end; ++image) {
      if (has_unread_edge) {
        std::fill_n(input_gradient.data + input.offset(image, 0, 0), input.offset(1, 0, 0), 0.0F);
      }
      unpool_image(input, output_gradient, input_gradient.data, image);
    }
  });
}

}  // namespace retort::kernels
