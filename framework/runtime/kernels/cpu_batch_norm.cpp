#include "runtime/kernels/cpu_batch_norm.h"

#include <ATen/Parallel.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "core/arithmetic.h"
#include "runtime/kernels/activations.h"
#include "runtime/kernels/element.h"
#include "runtime/kernels/floats.h"

namespace retort::kernels {
namespace {

// Rows are taken several at a time, as one wide row of "lanes", so that few channels still fill the vector
// units. A chunk of such rows is one thread's unit of work, and is short enough to sum in fp32.
constexpr int64_t kLanesWanted = 256;
constexpr int64_t kWideRowsInChunk = 64;

struct Chunk {
  int64_t index;
  int64_t begin;
  int64_t end;
  int64_t lanes;
  bool is_bf16;
};

// Two sums for each channel.
struct ChannelSums {
  std::vector<double> first;
  std::vector<double> second;
};

// A value for each lane, at first zero.
class Lanes {
 public:
  explicit Lanes(int64_t count) : memory_(allocate_floats(count)) { std::fill_n(data(), count, 0.0F); }

  float* data() const { return floats(memory_); }
  float& operator[](int64_t lane) const { return data()[lane]; }

 private:
  c10::DataPtr memory_;
};

class Tiling {
 public:
  explicit Tiling(const Matrix& matrix)
      : matrix_(matrix), lanes_(matrix.channels * std::max<int64_t>(1, kLanesWanted / matrix.channels)) {}

  // Repeats a value for each channel across the lanes.
  Lanes spread(const std::function<double(int64_t)>& of_channel) const {
    Lanes lanes(lanes_);
    for (int64_t lane = 0; lane < lanes_; ++lane) {
      lanes[lane] =
          lane < matrix_.channels ? static_cast<float>(of_channel(lane)) : lanes[lane - matrix_.channels];
    }
    return lanes;
  }

  void for_each_chunk(const std::function<void(const Chunk&)>& work) const {
    at::parallel_for(0, chunks(), 1, [&](int64_t first, int64_t last) {
      for (int64_t index = first; index < last; ++index) {
        work({index, index * chunk_size(), std::min((index + 1) * chunk_size(), size()), lanes_,
              matrix_.is_bf16});
      }
    });
  }

  // `add` adds a chunk to two sums for each lane.
  ChannelSums sum(const std::function<void(const Chunk&, float*, float*)>& add) const {
    const int64_t channels = matrix_.channels;
    std::vector<float> partial(static_cast<size_t>(2 * channels * chunks()));
    for_each_chunk([&](const Chunk& chunk) {
      const Lanes lanes(2 * lanes_);
      add(chunk, lanes.data(), &lanes[lanes_]);
      float* totals = &partial[2 * channels * chunk.index];
      sum_rows(lanes.data(), lanes_ / channels, channels, totals);
      sum_rows(&lanes[lanes_], lanes_ / channels, channels, totals + channels);
    });
    ChannelSums sums{std::vector<double>(channels), std::vector<double>(channels)};
    sum_rows(partial.data(), chunks(), 2 * channels, sums.first.data());
    sum_rows(&partial[channels], chunks(), 2 * channels, sums.second.data());
    return sums;
  }

 private:
  template <class Total>
  void sum_rows(const float* rows, int64_t count, int64_t stride, Total* totals) const {
    for (int64_t row = 0; row < count; ++row) {
      std::transform(totals, totals + matrix_.channels, rows + row * stride, totals, std::plus());
    }
  }

  int64_t size() const { return matrix_.rows * matrix_.channels; }
  int64_t chunk_size() const { return lanes_ * kWideRowsInChunk; }
  int64_t chunks() const { return divide_up(size(), chunk_size()); }

  Matrix matrix_;
  int64_t lanes_;
};

// Calls `body(element, lane, T{})` across a chunk.
template <class Body>
void for_each_element(const Chunk& chunk, Body body) {
  const auto loop = [&](auto type) {
    for (int64_t start = chunk.begin, end = chunk.end, lanes = chunk.lanes; start < end; start += lanes) {
      const int64_t count = std::min(lanes, end - start);
#pragma omp simd
      for (int64_t lane = 0; lane < count; ++lane) {
        body(start + lane, lane, type);
      }
    }
  };
  chunk.is_bf16 ? loop(Bf16{}) : loop(float{});
}

// Calls `body(activation, add)` with the two as types, so that each combination is its own branch-free loop.
template <class Body>
void with_constants(Activation activation, bool add, Body body) {
  if (!add) {
    with_constant(activation, [&](auto constant) { body(constant, std::false_type{}); });
  } else if (activation == Activation::kRelu) {
    body(ActivationConstant<Activation::kRelu>{}, std::true_type{});
  } else {
    body(ActivationConstant<Activation::kNone>{}, std::true_type{});
  }
}

template <class T>
float read(const void* matrix, int64_t element) {
  return load(static_cast<const T*>(matrix)[element]);
}

// output = input * scale + shift, for each lane.
struct Affine {
  Lanes scale;
  Lanes shift;
};

// For either pass, which so find the same signs.
template <class Call>
Affine normalization(const Tiling& tiling, const Call& call) {
  const auto scale = [&](int64_t channel) { return call.weight[channel] * call.inverse_std[channel]; };
  return {tiling.spread(scale), tiling.spread([&](int64_t channel) {
            return call.bias[channel] - static_cast<double>(call.mean[channel]) * scale(channel);
          })};
}

RETORT_FOR_EACH_CPU void add_moments(const Chunk& chunk, const void* input, const float* shift, float* sum,
                                     float* squares) {
  for_each_element(chunk, [=]<class T>(int64_t element, int64_t lane, T) {
    const float offset = read<T>(input, element) - shift[lane];
    sum[lane] += offset;
    squares[lane] += offset * offset;
  });
}

RETORT_FOR_EACH_CPU void normalize(const Chunk& chunk, const BatchNormForward& call, Activation activation,
                                   const float* scale, const float* shift) {
  with_constants(activation, call.residual != nullptr, [&](auto function, auto add) {
    for_each_element(chunk, [=]<class T>(int64_t element, int64_t lane, T) {
      const float value = read<T>(call.input, element) * scale[lane] + shift[lane];
      store(activated(function, add ? value + read<T>(call.residual, element) : value),
            static_cast<T*>(call.output)[element]);
    });
  });
}

// Memory limits the backward pass. So without a residual, the activation's input is computed again and the
// output is not read. With one, the first loop leaves the gradient before the ReLU as the residual's.
RETORT_FOR_EACH_CPU void add_gradients(const Chunk& chunk, const BatchNormBackward& call,
                                       Activation activation, const float* scale, const float* shift,
                                       const float* mean, float* sum, float* products) {
  with_constants(activation, call.residual_gradient != nullptr, [&](auto function, auto add) {
    for_each_element(chunk, [=]<class T>(int64_t element, int64_t lane, T) {
      const float input = read<T>(call.input, element);
      const float output = add && function == Activation::kRelu ? read<T>(call.rectified_output, element)
                                                                : input * scale[lane] + shift[lane];
      const float gradient = gradient_before(function, output, read<T>(call.gradient, element));
      sum[lane] += gradient;
      products[lane] += gradient * (input - mean[lane]);
      if (add) {
        store(gradient, static_cast<T*>(call.residual_gradient)[element]);
      }
    });
  });
}

RETORT_FOR_EACH_CPU void propagate(const Chunk& chunk, const BatchNormBackward& call, Activation activation,
                                   const float* scale, const float* shift, const float* slope,
                                   const float* offset) {
  const bool add = call.residual_gradient != nullptr;
  const void* gradients = add ? call.residual_gradient : call.gradient;
  with_constant(add ? Activation::kNone : activation, [&](auto function) {
    for_each_element(chunk, [=]<class T>(int64_t element, int64_t lane, T) {
      const float input = read<T>(call.input, element);
      const float gradient =
          gradient_before(function, input * scale[lane] + shift[lane], read<T>(gradients, element));
      store(gradient * scale[lane] + input * slope[lane] + offset[lane],
            static_cast<T*>(call.input_gradient)[element]);
    });
  });
}

}  // namespace

void batch_norm_forward(const Matrix& matrix, const BatchNormForward& call, Activation activation) {
  ++*call.batches_tracked;
  const Tiling tiling(matrix);
  const auto rows = static_cast<double>(matrix.rows);
  // Moments about one of the channel's own values keep the variance exact when the mean is far from zero.
  const auto pivot = tiling.spread([&](int64_t channel) {
    return matrix.is_bf16 ? read<Bf16>(call.input, channel) : read<float>(call.input, channel);
  });
  const ChannelSums moments = tiling.sum([&](const Chunk& chunk, float* sum, float* squares) {
    add_moments(chunk, call.input, pivot.data(), sum, squares);
  });
  for (int64_t channel = 0; channel < matrix.channels; ++channel) {
    const double offset = moments.first[channel] / rows;
    const double variance = std::max(moments.second[channel] / rows - offset * offset, 0.0);
    call.mean[channel] = static_cast<float>(pivot[channel] + offset);
    call.inverse_std[channel] = static_cast<float>(1 / std::sqrt(variance + call.eps));
    const auto follow = [&](float& running, double value) {
      running = static_cast<float>((1 - call.momentum) * running + call.momentum * value);
    };
    follow(call.running_mean[channel], call.mean[channel]);
    follow(call.running_var[channel], variance * rows / (rows - 1));
  }
  const auto [scale, shift] = normalization(tiling, call);
  tiling.for_each_chunk(
      [&](const Chunk& chunk) { normalize(chunk, call, activation, scale.data(), shift.data()); });
}

void batch_norm_backward(const Matrix& matrix, const BatchNormBackward& call, Activation activation) {
  const Tiling tiling(matrix);
  const auto rows = static_cast<double>(matrix.rows);
  const auto mean = tiling.spread([&](int64_t channel) { return call.mean[channel]; });
  const auto [scale, shift] = normalization(tiling, call);
  const ChannelSums sums = tiling.sum([&](const Chunk& chunk, float* sum, float* products) {
    add_gradients(chunk, call, activation, scale.data(), shift.data(), mean.data(), sum, products);
  });
  for (int64_t channel = 0; channel < matrix.channels; ++channel) {
    call.bias_gradient[channel] = static_cast<float>(sums.first[channel]);
    call.weight_gradient[channel] = static_cast<float>(sums.second[channel] * call.inverse_std[channel]);
  }
  // dx = scale * (g - mean(g) - (x - mean) * inverse_std * weight_gradient / rows), gathered by g, x and 1.
  const auto slope = tiling.spread([&](int64_t channel) {
    return -scale[channel] * call.inverse_std[channel] * call.weight_gradient[channel] / rows;
  });
  const auto offset = tiling.spread([&](int64_t channel) {
    return -scale[channel] * sums.first[channel] / rows - static_cast<double>(slope[channel]) * mean[channel];
  });
  tiling.for_each_chunk([&](const Chunk& chunk) {
    propagate(chunk, call, activation, scale.data(), shift.data(), slope.data(), offset.data());
  });
}

}  // namespace retort::kernels
