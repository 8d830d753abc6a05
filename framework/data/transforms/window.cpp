#include "data/transforms/window.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>

#include "core/transfer.h"
#include "data/transforms/pixels.h"

namespace retort {
namespace {

// The pixel of a row or column that shows at `position`, which is at most one mirroring away.
int64_t source_of(int64_t position, int64_t length, Border::Mode mode) {
  if (position >= 0 && position < length) {
    return position;
  }
  if (mode == Border::Mode::kEdge) {
    return position < 0 ? 0 : length - 1;
  }
  const int64_t repeated_edge = mode == Border::Mode::kSymmetric ? 1 : 0;
  return position < 0 ? -position - repeated_edge : 2 * (length - 1) - position + repeated_edge;
}

template <class Pixel>
void cut_with_fill(const Pixel* plane, Extent image, Corner corner, Extent size, Pixel fill, Pixel* out) {
  std::fill_n(out, size.height * size.width, fill);
  const int64_t left = std::max<int64_t>(corner.left, 0);
  const int64_t width = std::min(corner.left + size.width, image.width) - left;
  const int64_t bottom = std::min(corner.top + size.height, image.height);
  for (int64_t row = std::max<int64_t>(corner.top, 0); row < bottom && width > 0; ++row) {
    std::copy_n(plane + row * image.width + left, width,
                out + (row - corner.top) * size.width + (left - corner.left));
  }
}

template <class Pixel>
void cut_extended(const Pixel* plane, Extent image, Corner corner, Extent size, Border::Mode mode,
                  Pixel* out) {
  const int64_t right = corner.left + size.width;
  const int64_t inside_end = std::min(right, image.width);
  for (int64_t row = corner.top; row < corner.top + size.height; ++row) {
    const Pixel* source = plane + source_of(row, image.height, mode) * image.width;
    for (int64_t column = corner.left; column < right;) {
      if (column >= 0 && column < inside_end) {
        out = std::copy(source + column, source + inside_end, out);
        column = inside_end;
      } else {
        *out++ = source[source_of(column++, image.width, mode)];
      }
    }
  }
}

template <class Pixel>
at::Tensor cut_all(const at::Tensor& images, std::span<const Corner> corners, Extent size, Border::Mode mode,
                   const std::vector<Pixel>& fills) {
  const Extent image = extent_of(images);
  at::Tensor windows = at::empty({images.size(0), images.size(1), size.height, size.width}, images.options());
  const auto* plane = images.const_data_ptr<Pixel>();
  auto* out = windows.data_ptr<Pixel>();
  for (const Corner corner : corners) {
    for (const Pixel fill : fills) {
      if (mode == Border::Mode::kConstant) {
        cut_with_fill(plane, image, corner, size, fill, out);
      } else {
        cut_extended(plane, image, corner, size, mode, out);
      }
      plane += image.height * image.width;
      out += size.height * size.width;
    }
  }
  return windows;
}

// For a GPU: the host lists the rows and columns that each window shows, with -1 where it shows the fill.
at::Tensor cut_by_indexing(const at::Tensor& images, std::span<const Corner> corners, Extent size,
                           Border::Mode mode, const at::Tensor& fills) {
  std::vector<int64_t> lines;
  const auto list = [&](int64_t first, int64_t count, int64_t length) {
    for (int64_t position = first; position < first + count; ++position) {
      const bool is_fill = mode == Border::Mode::kConstant && (position < 0 || position >= length);
      lines.push_back(is_fill ? -1 : source_of(position, length, mode));
    }
  };
  for (const Corner corner : corners) {
    list(corner.top, size.height, images.size(2));
    list(corner.left, size.width, images.size(3));
  }
  const at::Tensor sent = send_to(images.device(), at::tensor(lines)).view({images.size(0), 1, -1});
  const at::Tensor rows = sent.narrow(2, 0, size.height).unsqueeze(3);
  const at::Tensor columns = sent.narrow(2, size.height, size.width).unsqueeze(2);
  const at::Tensor windows =
      images.take_along_dim(rows.clamp_min(0), 2).take_along_dim(columns.clamp_min(0), 3);
  return at::where(at::minimum(rows, columns) < 0, fills, windows);
}

uint8_t nearest_byte(float pixel) { return static_cast<uint8_t>(std::lround(pixel * 255)); }

bool fits_byte(float pixel) { return static_cast<float>(nearest_byte(pixel)) / 255.0F == pixel; }

}  // namespace

at::Tensor cut_windows(const at::Tensor& images, std::span<const Corner> corners, Extent size,
                       const Border& border) {
  const std::vector<float> fills = per_channel(border.fill, images, "fill");
  if (images.scalar_type() == at::kByte) {
    check_pixel_range(fills, "fill");
  }
  if (!images.is_cpu()) {
    return cut_by_indexing(bytes_to_float(images), corners, size, border.mode,
                           across_channels(fills, images.device()));
  }
  if (images.scalar_type() == at::kByte && std::ranges::all_of(fills, fits_byte)) {
    std::vector<uint8_t> bytes(fills.size());
    std::ranges::transform(fills, bytes.begin(), nearest_byte);
    return cut_all(images, corners, size, border.mode, bytes);
  }
  return cut_all(bytes_to_float(images), corners, size, border.mode, fills);
}

}  // namespace retort
