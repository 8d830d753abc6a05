#pragma once

#include <ATen/ATen.h>

namespace retort {

// Steps that several losses share. Each has a finite value and gradient for any finite input.

// The floor keeps a class that was ruled out with -inf from giving 0 * inf.
inline at::Tensor log_probabilities(const at::Tensor& scores, int64_t axis) {
  return at::log_softmax(scores, axis).clamp_min(std::numeric_limits<float>::lowest());
}

// KL(p || q), from log p and log q.
inline at::Tensor kl_divergence(const at::Tensor& log_p, const at::Tensor& log_q, int64_t axis) {
  return (log_p.exp() * (log_p - log_q)).sum(axis);
}

// T^2 * KL(softmax(target / T) || softmax(input / T)).
inline at::Tensor softened_kl(const at::Tensor& input, const at::Tensor& target,
                              const at::Tensor& temperature, int64_t axis) {
  return kl_divergence(log_probabilities(target / temperature, axis),
                       log_probabilities(input / temperature, axis), axis) *
         (temperature * temperature);
}

// 1 / sqrt(x); but 0, with no gradient, where x is as good as 0.
inline at::Tensor inverse_root(const at::Tensor& squares) {
  constexpr double kTiny = 1e-20;
  return squares.clamp_min(kTiny).rsqrt() * (squares > kTiny);
}

// Scaled to length 1 along an axis. A zero vector stays as it is.
inline at::Tensor unit(const at::Tensor& values, int64_t axis) {
  return values * inverse_root((values * values).sum(axis, /*keepdim=*/true));
}

// Pearson's, which is taken as 0 where either side is constant.
inline at::Tensor correlation(const at::Tensor& left, const at::Tensor& right, int64_t axis) {
  const at::Tensor x = left - left.mean(axis, /*keepdim=*/true);
  const at::Tensor y = right - right.mean(axis, /*keepdim=*/true);
  return (x * y).sum(axis) * inverse_root((x * x).sum(axis)) * inverse_root((y * y).sum(axis));
}

// The products of each row with every row.
inline at::Tensor gram(const at::Tensor& rows) { return rows.matmul(rows.mT()); }

// Each sample's values in one row, in whichever order they lie in memory.
inline at::Tensor as_rows(const at::Tensor& values) {
  const bool is_channels_last = values.dim() == 4 && values.is_contiguous(at::MemoryFormat::ChannelsLast);
  return (is_channels_last ? values.permute({0, 2, 3, 1}) : values).reshape({values.size(0), -1});
}

}  // namespace retort
