#include "data/transforms/pixels.h"

#include <ATen/ATen.h>
#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "core/error.h"
#include "core/transfer.h"
#include "data/kernels/bytes.h"

namespace retort {

std::vector<float> per_channel(const std::vector<double>& values, const at::Tensor& images,
                               std::string_view key) {
  const int64_t channels = images.size(1);
  if (values.size() != 1 && std::ssize(values) != channels) {
    throw Mistake(fmt::format("'{}' has {} values, but the images have {} channel{}", key, values.size(),
                              channels, channels == 1 ? "" : "s"),
                  "give one value, or one for each channel; images are [channels, height, width]");
  }
  std::vector<float> expanded(values.begin(), values.end());
  expanded.resize(channels, static_cast<float>(values.front()));
  return expanded;
}

at::Tensor across_channels(const std::vector<float>& values, c10::Device device) {
  return send_to(device, at::tensor(values)).view({-1, 1, 1});
}

void check_pixel_range(const std::vector<float>& values, std::string_view key) {
  for (const float value : values) {
    if (value < 0 || value > 1) {
      throw Mistake(fmt::format("'{}' is {}, but pixels are in [0, 1] here", key, value),
                    "divide values that are meant for pixels from 0 to 255 by 255");
    }
  }
}

void write_normalized(const at::Tensor& images, const std::vector<float>& means,
                      const std::vector<float>& deviations, float* out) {
  const int64_t area = images.size(2) * images.size(3);
  for (int64_t plane = 0; plane < images.size(0) * images.size(1); ++plane, out += area) {
    const float mean = means[plane % images.size(1)];
    const float deviation = deviations[plane % images.size(1)];
    if (images.scalar_type() == at::kByte) {
      kernels::normalize_bytes(images.const_data_ptr<uint8_t>() + plane * area, area, mean, deviation, out);
    } else {
      const float* pixels = images.const_data_ptr<float>() + plane * area;
      std::transform(pixels, pixels + area, out, [=](float pixel) { return (pixel - mean) / deviation; });
    }
  }
}

at::Tensor normalize_pixels(const at::Tensor& images, const std::vector<float>& means,
                            const std::vector<float>& deviations) {
  if (!images.is_cpu()) {
    return bytes_to_float(images)
        .sub_(across_channels(means, images.device()))
        .div_(across_channels(deviations, images.device()));
  }
  at::Tensor result = images.scalar_type() == at::kByte ? at::empty(images.sizes(), at::kFloat) : images;
  write_normalized(images, means, deviations, result.data_ptr<float>());
  return result;
}

at::Tensor bytes_to_float(const at::Tensor& images) {
  if (images.scalar_type() != at::kByte) {
    return images;
  }
  return !images.is_cpu()
             ? images.to(at::kFloat).div_(255)
             : normalize_pixels(images, std::vector(images.size(1), 0.0F), std::vector(images.size(1), 1.0F));
}

}  // namespace retort
