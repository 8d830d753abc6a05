#include "data/transforms/pixels.h"

#include <ATen/ATen.h>
#include <spdlog/fmt/fmt.h>

#include <array>

#include "core/error.h"
#include "core/transfer.h"

namespace retort {
namespace {

// Looking pixels up is faster than dividing, and gives the very bits that torchvision does.
std::array<float, 256> pixel_table(float mean, float deviation) {
  std::array<float, 256> table{};
  for (size_t byte = 0; byte < table.size(); ++byte) {
    table[byte] = (static_cast<float>(byte) / 255.0F - mean) / deviation;
  }
  return table;
}

// Maps one channel of every image.
template <class Pixel, class Function>
void map_channel(const at::Tensor& images, const at::Tensor& result, int64_t channel, const Function& map) {
  const int64_t area = images.size(2) * images.size(3);
  const auto* source = images.const_data_ptr<Pixel>();
  auto* out = result.data_ptr<float>();
  for (int64_t start = channel * area; start < images.numel(); start += images.size(1) * area) {
#pragma GCC unroll 8
    for (int64_t pixel = start; pixel < start + area; ++pixel) {
      out[pixel] = map(source[pixel]);
    }
  }
}

}  // namespace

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

at::Tensor normalize_pixels(const at::Tensor& images, const std::vector<float>& means,
                            const std::vector<float>& deviations) {
  const bool are_bytes = images.scalar_type() == at::kByte;
  if (!images.is_cpu()) {
    return bytes_to_float(images)
        .sub_(across_channels(means, images.device()))
        .div_(across_channels(deviations, images.device()));
  }
  at::Tensor result = are_bytes ? at::empty(images.sizes(), at::kFloat) : images;
  for (int64_t channel = 0; channel < images.size(1); ++channel) {
    const float mean = means[channel];
    const float deviation = deviations[channel];
    if (are_bytes) {
      const auto table = pixel_table(mean, deviation);
      map_channel<uint8_t>(images, result, channel, [&](uint8_t pixel) { return table[pixel]; });
    } else {
      map_channel<float>(images, result, channel, [=](float pixel) { return (pixel - mean) / deviation; });
    }
  }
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
