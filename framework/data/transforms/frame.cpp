#include "data/transforms/frame.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "core/error.h"

namespace retort {
namespace {

// One axis of a Frame.
struct FrameAxis {
  int64_t source_start;
  int64_t source_length;
  int64_t scaled_length;
  int64_t shown_start;
  int64_t shown_length;

  double scale() const { return static_cast<double>(source_length) / static_cast<double>(scaled_length); }
};

double triangle_filter(double distance) { return std::max(1 - distance, 0.0); }

// Keys' cubic with a = -0.5.
double cubic_filter(double distance) {
  if (distance < 1) {
    return (1.5 * distance - 2.5) * distance * distance + 1;
  }
  return distance < 2 ? (((distance - 5) * distance + 8) * distance - 4) * -0.5 : 0;
}

// Pillow adds up its steps, and the rounding of that sum decides ties.
Taps nearest_taps(const FrameAxis& axis) {
  Taps taps{.width = 1, .firsts = {}, .weights = std::vector(axis.shown_length, 1.0)};
  const double step = axis.scale();
  double position = step / 2;
  for (int64_t output = 0; output < axis.shown_start + axis.shown_length; ++output) {
    if (output >= axis.shown_start) {
      taps.firsts.push_back(std::min(static_cast<int64_t>(position), axis.source_length - 1));
    }
    position += step;
  }
  return taps;
}

// Shrinking stretches the filter, so that every input counts.
Taps filtered_taps(const FrameAxis& axis, double (*filter)(double), double radius) {
  const double scale = axis.scale();
  const double stretch = std::max(scale, 1.0);
  const auto centre_of = [&](int64_t output) {
    return (static_cast<double>(axis.shown_start + output) + 0.5) * scale;
  };
  const auto edge_near = [&](double position) {
    return std::clamp<int64_t>(static_cast<int64_t>(std::floor(position + 0.5)), 0, axis.source_length);
  };
  const auto inputs_of = [&](int64_t output) {
    return std::pair(edge_near(centre_of(output) - radius * stretch),
                     edge_near(centre_of(output) + radius * stretch));
  };

  Taps taps;
  for (int64_t output = 0; output < axis.shown_length; ++output) {
    const auto [first, end] = inputs_of(output);
    taps.width = std::max(taps.width, end - first);
  }
  taps.weights.resize(axis.shown_length * taps.width);
  const int64_t last_first = inputs_of(axis.shown_length - 1).second - taps.width;
  const double squeeze = 1 / stretch;
  for (int64_t output = 0; output < axis.shown_length; ++output) {
    const auto [first, end] = inputs_of(output);
    taps.firsts.push_back(std::min(first, last_first));
    const std::span weights(&taps.weights[output * taps.width + first - taps.firsts.back()], end - first);
    double sum = 0;
    for (int64_t input = first; input < end; ++input) {
      sum += weights[input - first] =
          filter(std::abs((static_cast<double>(input) - centre_of(output) + 0.5) * squeeze));
    }
    for (double& weight : weights) {
      weight /= sum;
    }
  }
  return taps;
}

Taps taps_along(const FrameAxis& axis, Interpolation interpolation) {
  Taps taps = interpolation == Interpolation::kNearest || axis.source_length == axis.scaled_length
                  ? nearest_taps(axis)
              : interpolation == Interpolation::kBilinear ? filtered_taps(axis, triangle_filter, 1)
                                                          : filtered_taps(axis, cubic_filter, 2);
  const int64_t unread = taps.firsts.front();
  for (int64_t& first : taps.firsts) {
    first -= unread;
  }
  taps.start = axis.source_start + unread;
  taps.length = taps.firsts.back() + taps.width;
  return taps;
}

}  // namespace

std::optional<Frame> Frame::then(Frame next) const {
  if (source.size == scaled) {
    next.source.corner = source.corner + shown.corner + next.source.corner;
    return next;
  }
  if (next.source.size != next.scaled) {
    return std::nullopt;
  }
  Frame both = *this;
  both.shown = {shown.corner + next.source.corner + next.shown.corner, next.shown.size};
  return both;
}

Resampling Frame::plan() const {
  if (static_cast<double>(shown.size.height) * static_cast<double>(shown.size.width) > kMostPixels) {
    throw Mistake(fmt::format("resizing to {}x{} passes the limit of {} pixels", shown.size.height,
                              shown.size.width, kMostPixels));
  }
  const FrameAxis down{source.corner.top, source.size.height, scaled.height, shown.corner.top,
                       shown.size.height};
  const FrameAxis across{source.corner.left, source.size.width, scaled.width, shown.corner.left,
                         shown.size.width};
  // Pillow 13's rule. Earlier versions always go across first.
  const bool goes_down_first =
      source.size.height - scaled.height > 2 * std::max<int64_t>(source.size.width - scaled.width, 0);
  return {taps_along(down, interpolation), taps_along(across, interpolation), goes_down_first};
}

}  // namespace retort
