#include "data/augmentations/kernels/colour.h"

#include <array>
#include <numeric>
#include <span>
#include <vector>

#include "runtime/kernels/element.h"

namespace retort {
namespace {

template <class Pixel, class Function>
void map_pixels(Pixel* pixels, int64_t count, Function function) {
  for (int64_t index = 0; index < count; ++index) {
    store_clamped(function(static_cast<float>(pixels[index])), pixels[index]);
  }
}

template <class Function>
void map_image(ImageView image, Function function) {
  image.visit([=](auto* pixels) { map_pixels(pixels, image.size(), function); });
}

// Calls `change` with the red, green and blue of each pixel. A grey image stays as it is.
template <class Function>
void change_colours(ImageView image, Function change) {
  const int64_t area = image.channels == 3 ? image.area() : 0;
  image.visit([=](auto* pixels) {
#pragma GCC ivdep
    for (int64_t index = 0; index < area; ++index) {
      change(pixels[index], pixels[area + index], pixels[2 * area + index]);
    }
  });
}

// Goes from `other` to a value, and beyond it for a factor above 1.
auto blend_by(double factor) {
  return [own_share = static_cast<float>(factor), other_share = static_cast<float>(1 - factor)](
             float value, float other) { return std::fma(other, other_share, value * own_share); };
}

template <class Pixel>
Pixel grey_of(Pixel red, Pixel green, Pixel blue) {
  return static_cast<Pixel>(
      std::fma(static_cast<float>(blue), 0.114F, std::fma(static_cast<float>(green), 0.587F, red * 0.2989F)));
}

template <class Pixel>
float mean_grey(const Pixel* pixels, ImageView image) {
  const int64_t area = image.area();
  std::vector<Pixel> greys(pixels, pixels + area);
  if (image.channels == 3) {
    for (int64_t index = 0; Pixel& grey : greys) {
      grey = grey_of(grey, pixels[area + index], pixels[2 * area + index]);
      ++index;
    }
  }
  using Sum = std::conditional_t<kIsByte<Pixel>, int64_t, double>;
  const auto widen = [](Pixel grey) { return static_cast<Sum>(grey); };
  return static_cast<float>(std::transform_reduce(greys.begin(), greys.end(), Sum{}, std::plus{}, widen)) /
         static_cast<float>(area);
}

// The border has too few neighbours to be blurred, and stays.
template <class Pixel>
void blend_with_blur(Pixel* plane, int64_t height, int64_t width, float blur_share) {
  const std::vector<Pixel> sharp(plane, plane + height * width);
  for (int64_t row = 1; row < height - 1; ++row) {
    const Pixel* line = sharp.data() + row * width;
    for (int64_t column = 1; column < width - 1; ++column) {
      const auto three = [=](const Pixel* each) {
        return each[column - 1] + each[column] + each[column + 1];
      };
      const auto sum = three(line - width) + three(line) + three(line + width) + 4 * line[column];
      const auto blurred = nearest_pixel<Pixel>(static_cast<float>(sum) / 13);
      const float own = line[column];
      store_clamped(std::fma(blurred - own, blur_share, own), plane[row * width + column]);
    }
  }
}

template <class Pixel>
float as_fraction(Pixel pixel) {
  return kIsByte<Pixel> ? pixel * static_cast<float>(1.0 / 255) : pixel;
}

// Each byte stands for an equal part of [0, 1].
template <class Pixel>
void store_fraction(float fraction, Pixel& pixel) {
  store_clamped(kIsByte<Pixel> ? fraction * 255.999F : fraction, pixel);
}

float wrap_turn(float turn) { return turn - std::floor(turn); }

// Through hue, saturation and value, and back.
template <class Pixel>
void turn_hue(Pixel& red_pixel, Pixel& green_pixel, Pixel& blue_pixel, float turn) {
  const float red = as_fraction(red_pixel);
  const float green = as_fraction(green_pixel);
  const float blue = as_fraction(blue_pixel);
  const float high = std::max({red, green, blue});
  const float spread = high - std::min({red, green, blue});
  const float saturation = spread / (spread == 0 ? 1 : high);
  const auto lack = [=](float colour) { return (high - colour) / (spread == 0 ? 1 : spread); };
  const float sixths = high == red     ? lack(blue) - lack(green)
                       : high == green ? lack(red) + 2 - lack(blue)
                                       : lack(green) + 4 - lack(red);

  const float turned = 6 * wrap_turn(wrap_turn(sixths * (1.0F / 6) + 1) + turn);
  const float within = saturation * (turned - std::floor(turned));
  const float low = (1 - saturation) * high;
  const float rising = (within + (1 - saturation)) * high;
  const float falling = (1 - within) * high;
  // Each colour goes through the same six phases, two sectors after the one before it.
  const auto level = [=](int sector) {
    const int phase = sector < 6 ? sector : sector - 6;
    return phase == 1 ? falling : phase == 4 ? rising : phase == 2 || phase == 3 ? low : high;
  };
  const int sector = static_cast<int>(turned);
  store_fraction(level(sector), red_pixel);
  store_fraction(level(sector + 4), green_pixel);
  store_fraction(level(sector + 2), blue_pixel);
}

template <class Pixel>
void stretch_plane(Pixel* plane, int64_t area, float white) {
  Pixel low = plane[0];
  Pixel high = plane[0];
  for (int64_t index = 0; index < area; ++index) {
    low = std::min(low, plane[index]);
    high = std::max(high, plane[index]);
  }
  if (low < high) {
    const float share = static_cast<float>(high - low) * static_cast<float>(1.0 / white);
    map_pixels(plane, area, [=](float value) { return (value - low) / share; });
  }
}

void equalize_plane(uint8_t* plane, int64_t area) {
  std::array<int64_t, 256> counts{};
  uint8_t brightest = 0;
  for (int64_t index = 0; index < area; ++index) {
    ++counts[plane[index]];
    brightest = std::max(brightest, plane[index]);
  }
  const int64_t step = (area - counts[brightest]) / 255;
  if (step == 0) {
    return;
  }
  std::array<uint8_t, 256> levels{};
  for (int64_t level = 0, darker = step / 2; level < 256; darker += counts[level++]) {
    levels[level] = std::min<int64_t>(darker / step, 255);
  }
  std::transform(plane, plane + area, plane, [&](uint8_t byte) { return levels[byte]; });
}

void equalize_plane(float* plane, int64_t area) {
  std::vector<uint8_t> bytes(area);
  for (int64_t index = 0; uint8_t& byte : bytes) {
    store_fraction(plane[index++], byte);
  }
  equalize_plane(bytes.data(), area);
  std::ranges::transform(bytes, plane, as_fraction<uint8_t>);
}

template <class Function>
void for_each_plane(ImageView image, Function work) {
  image.visit([=](auto* pixels) {
    for (int64_t channel = 0; channel < image.channels; ++channel) {
      work(pixels + channel * image.area());
    }
  });
}

}  // namespace

RETORT_FOR_EACH_CPU void adjust_brightness(ImageView image, double factor) {
  map_image(image, [scale = static_cast<float>(factor)](float value) { return value * scale; });
}

RETORT_FOR_EACH_CPU void adjust_contrast(ImageView image, double factor) {
  float mean = 0;
  image.visit([&](const auto* pixels) { mean = mean_grey(pixels, image); });
  map_image(image, [=, blend = blend_by(factor)](float value) { return blend(value, mean); });
}

RETORT_FOR_EACH_CPU void adjust_saturation(ImageView image, double factor) {
  change_colours(image, [blend = blend_by(factor)](auto& red, auto& green, auto& blue) {
    const float grey = grey_of(red, green, blue);
    store_clamped(blend(red, grey), red);
    store_clamped(blend(green, grey), green);
    store_clamped(blend(blue, grey), blue);
  });
}

RETORT_FOR_EACH_CPU void adjust_sharpness(ImageView image, double factor) {
  for_each_plane(image, [=](auto* plane) {
    blend_with_blur(plane, image.height, image.width, static_cast<float>(1 - factor));
  });
}

RETORT_FOR_EACH_CPU void adjust_hue(ImageView image, double turn) {
  change_colours(image, [by = static_cast<float>(turn)](auto& red, auto& green, auto& blue) {
    turn_hue(red, green, blue, by);
  });
}

RETORT_FOR_EACH_CPU void posterize(ImageView image, int bits) {
  if (image.has_bytes) {
    for (uint8_t& byte : std::span(static_cast<uint8_t*>(image.pixels), image.size())) {
      byte &= 0xFF00U >> bits;
    }
  } else {
    const float levels = std::ldexp(1.0F, bits);
    map_image(image, [=](float value) { return std::min(std::floor(value * levels), levels - 1) / levels; });
  }
}

RETORT_FOR_EACH_CPU void solarize(ImageView image, double threshold) {
  map_image(image, [white = image.white(), least = static_cast<float>(threshold * image.white())](
                       float value) { return value >= least ? white - value : value; });
}

RETORT_FOR_EACH_CPU void autocontrast(ImageView image) {
  for_each_plane(image, [=](auto* plane) { stretch_plane(plane, image.area(), image.white()); });
}

void equalize(ImageView image) {
  for_each_plane(image, [=](auto* plane) { equalize_plane(plane, image.area()); });
}

RETORT_FOR_EACH_CPU void turn_grey(ImageView image) {
  change_colours(image,
                 [](auto& red, auto& green, auto& blue) { red = green = blue = grey_of(red, green, blue); });
}

}  // namespace retort
