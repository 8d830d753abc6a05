#include "data/augmentations/kernels/warp.h"

#include <vector>

#include "runtime/kernels/element.h"

namespace retort {
namespace {

// One row of an AffineMap. It takes grid_sample's way through [-1, 1], which decides the ties between pixels.
class SourceAxis {
 public:
  SourceAxis(std::span<const double, 3> terms, int64_t length)
      : half_(static_cast<float>(length) / 2),
        per_x_(static_cast<float>(terms[0]) / half_),
        per_y_(static_cast<float>(terms[1]) / half_),
        offset_(static_cast<float>(terms[2]) / half_) {}

  // At most one pixel beyond the edges.
  float operator()(float x, float y) const {
    const float place = std::fma(x * per_x_ + y * per_y_ + offset_ + 1, half_, -0.5F);
    return std::min(std::max(place, -1.0F), 2 * half_);
  }

 private:
  float half_;
  float per_x_;
  float per_y_;
  float offset_;
};

// A plane in a frame, one pixel wide before it and two after, so that no reading needs a test.
template <class Pixel>
class FramedPlane {
 public:
  FramedPlane(const Pixel* plane, ImageView image, Pixel frame)
      : stride_(image.width + 3), pixels_((image.height + 3) * stride_, frame) {
    for (int64_t row = 0; row < image.height; ++row) {
      std::copy_n(plane + row * image.width, image.width, pixels_.begin() + (row + 1) * stride_ + 1);
    }
  }

  const Pixel* origin() const { return pixels_.data() + stride_ + 1; }

 private:
  int64_t stride_;
  std::vector<Pixel> pixels_;
};

// For each pixel of one row of the result, a place in a framed plane, and how far past it the source lies.
struct SourceRow {
  std::vector<int32_t> places;
  std::vector<float> right;
  std::vector<float> down;

  void aim(ImageView image, const AffineMap& map, int64_t row, bool is_bilinear) {
    const SourceAxis column_of{std::span(map).first<3>(), image.width};
    const SourceAxis row_of{std::span(map).last<3>(), image.height};
    const auto width = static_cast<int32_t>(image.width);
    const float y = static_cast<float>(2 * row + 1 - image.height) / 2;
    for (int32_t column = 0; column < width; ++column) {
      const float x = static_cast<float>(2 * column + 1 - width) / 2;
      const auto settle = [=](float place) { return is_bilinear ? std::floor(place) : std::rint(place); };
      const float left = settle(column_of(x, y));
      const float top = settle(row_of(x, y));
      places[column] = static_cast<int32_t>(top) * (width + 3) + static_cast<int32_t>(left);
      right[column] = column_of(x, y) - left;
      down[column] = row_of(x, y) - top;
    }
  }

  template <class Pixel>
  void interpolate(const FramedPlane<Pixel>& plane, std::span<float> values) const {
    const Pixel* upper = plane.origin();
    const Pixel* lower = upper + values.size() + 3;
    for (size_t column = 0; column < values.size(); ++column) {
      const int32_t place = places[column];
      const float east = right[column];
      const float south = down[column];
      float sum = upper[place] * ((1 - south) * (1 - east));
      sum = std::fma(static_cast<float>(upper[place + 1]), (1 - south) * east, sum);
      sum = std::fma(static_cast<float>(lower[place]), south * (1 - east), sum);
      values[column] = std::fma(static_cast<float>(lower[place + 1]), south * east, sum);
    }
  }
};

template <class Pixel>
void warp_pixels(Pixel* pixels, ImageView image, const AffineMap& map, WarpOptions options) {
  const auto fill_of = [&](int64_t channel) { return options.fills.empty() ? 0 : options.fills[channel]; };
  std::vector<FramedPlane<Pixel>> planes;
  planes.reserve(image.channels);
  for (int64_t channel = 0; channel < image.channels; ++channel) {
    planes.emplace_back(pixels + channel * image.area(), image,
                        static_cast<Pixel>(options.is_bilinear ? 0 : fill_of(channel)));
  }
  // Between pixels, torchvision fades to the fill by how much of the image a place covers.
  const bool fades = options.is_bilinear && !options.fills.empty();
  const FramedPlane<uint8_t> inside(std::vector<uint8_t>(image.area(), 1).data(), image, 0);
  std::vector<float> cover(image.width, 1);
  std::vector<float> values(image.width);

  SourceRow source{std::vector<int32_t>(image.width), values, values};
  for (int64_t row = 0; row < image.height; ++row) {
    source.aim(image, map, row, options.is_bilinear);
    if (fades) {
      source.interpolate(inside, cover);
    }
    for (int64_t channel = 0; channel < image.channels; ++channel) {
      Pixel* out = pixels + channel * image.area() + row * image.width;
      if (options.is_bilinear) {
        source.interpolate(planes[channel], values);
        std::ranges::transform(values, cover, out, [fill = fill_of(channel)](float value, float share) {
          return nearest_pixel<Pixel>((value - fill) * share + fill);
        });
      } else {
        std::ranges::transform(source.places, out,
                               [origin = planes[channel].origin()](int32_t place) { return origin[place]; });
      }
    }
  }
}

}  // namespace

RETORT_FOR_EACH_CPU void warp(ImageView image, const AffineMap& map, WarpOptions options) {
  image.visit([&](auto* pixels) { warp_pixels(pixels, image, map, options); });
}

}  // namespace retort
