#include "data/transforms/resampling.h"

#include <ATen/ATen.h>

#include "core/transfer.h"
#include "data/kernels/resample.h"
#include "data/transforms/window.h"

namespace retort {
namespace {

// For each image, a matrix that takes `inputs` rows or columns to those of the result.
at::Tensor tap_matrices(std::span<const Resampling> plans, Taps Resampling::* axis, int64_t inputs,
                        c10::Device device) {
  std::vector<float> weights;
  for (const Resampling& plan : plans) {
    const Taps& taps = plan.*axis;
    for (int64_t output = 0; output < taps.outputs(); ++output) {
      weights.resize(weights.size() + inputs);
      std::copy_n(&taps.weights[output * taps.width], taps.width,
                  weights.end() - inputs + taps.start + taps.firsts[output]);
    }
  }
  return send_to(device, at::tensor(weights)).view({std::ssize(plans), 1, -1, inputs});
}

// For a GPU. Bytes are rounded after each pass as on the host, in the order that each image has there.
at::Tensor resample_by_products(const at::Tensor& images, std::span<const Resampling> plans) {
  const at::Tensor across = tap_matrices(plans, &Resampling::across, images.size(3), images.device()).mT();
  const at::Tensor down = tap_matrices(plans, &Resampling::down, images.size(2), images.device());
  if (images.scalar_type() != at::kByte) {
    return down.matmul(images.matmul(across)).contiguous();
  }
  const auto rounded = [](const at::Tensor& sums) { return sums.add_(0.5).floor_().clamp_(0, 255); };
  const at::Tensor goes_down_first = at::empty({images.size(0), 1, 1, 1}, at::kBool);
  std::ranges::transform(plans, goes_down_first.data_ptr<bool>(), &Resampling::goes_down_first);
  const at::Tensor pixels = images.to(at::kFloat);
  const at::Tensor sums =
      at::where(send_to(images.device(), goes_down_first), rounded(down.matmul(pixels)).matmul(across),
                down.matmul(rounded(pixels.matmul(across))));
  return rounded(sums).to(at::kByte).contiguous();
}

}  // namespace

at::Tensor resample(const at::Tensor& images, std::span<const Resampling> plans) {
  if (!images.is_cpu()) {
    return resample_by_products(images, plans);
  }
  const Extent image = extent_of(images);
  const Extent size = plans.front().size();
  at::Tensor result = at::empty({images.size(0), images.size(1), size.height, size.width}, images.options());
  for (int64_t plane = 0; plane < images.size(0) * images.size(1); ++plane) {
    const Resampling& plan = plans[plane / images.size(1)];
    const int64_t first = plane * image.area() + plan.down.start * image.width + plan.across.start;
    if (images.scalar_type() == at::kByte) {
      kernels::resample_bytes({images.data_ptr<uint8_t>() + first, plan.source().size, 1, image.width}, plan,
                              result.data_ptr<uint8_t>() + plane * size.area());
    } else {
      kernels::resample_floats(images.const_data_ptr<float>() + first, image.width, plan,
                               result.data_ptr<float>() + plane * size.area());
    }
  }
  return result;
}

}  // namespace retort
