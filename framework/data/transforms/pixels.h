#pragma once

#include <ATen/core/Tensor.h>

#include <string_view>
#include <vector>

namespace retort {

// One value for each of the images' channels, from the one or several that `key` gives.
std::vector<float> per_channel(const std::vector<double>& values, const at::Tensor& images,
                               std::string_view key);

// The same as a tensor that broadcasts over images.
at::Tensor across_channels(const std::vector<float>& values, c10::Device device);

// Refuses values outside [0, 1], which were surely meant for pixels that go up to 255.
void check_pixel_range(const std::vector<float>& values, std::string_view key);

// (pixel - mean) / deviation as float32. Images that are float32 already are overwritten.
at::Tensor normalize_pixels(const at::Tensor& images, const std::vector<float>& means,
                            const std::vector<float>& deviations);

// The same on the host, into memory of the caller's.
void write_normalized(const at::Tensor& images, const std::vector<float>& means,
                      const std::vector<float>& deviations, float* out);

// uint8 images as float32 in [0, 1]. Any other tensor is returned as it is.
at::Tensor bytes_to_float(const at::Tensor& images);

}  // namespace retort
