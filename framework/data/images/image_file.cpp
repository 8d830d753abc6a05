#include "data/images/image_file.h"

#include <spdlog/fmt/fmt.h>

#include "core/text.h"

namespace retort {
namespace {

constexpr size_t kMostImageBytes = 1'000'000'000;

std::string read_image_bytes(const fs::path& path) {
  std::error_code error;
  const size_t length = fs::file_size(path, error);
  if (error) {
    throw Unreadable(error.message());
  }
  if (length > kMostImageBytes) {
    throw Unreadable(fmt::format("it is larger than the limit of {}", format_bytes(kMostImageBytes)));
  }
  try {
    return read_file(path);
  } catch (const Mistake& mistake) {
    throw Unreadable(mistake.what());
  }
}

// Not the file's fault, so it is never skipped.
Mistake missing_decoder(std::string_view format, std::string_view package) {
  return Mistake(fmt::format("this build cannot read {} files", format),
                 fmt::format("install {} (Debian's name), and run tools/setup.sh again", package));
}

std::unique_ptr<Decoder> open_by_content(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xD8\xFF")) {
    if constexpr (RETORT_HAS_JPEG != 0) return open_jpeg(bytes);
    throw missing_decoder("JPEG", "libjpeg-dev");
  }
  if (bytes.starts_with("\x89PNG")) {
    if constexpr (RETORT_HAS_PNG != 0) return open_png(bytes);
    throw missing_decoder("PNG", "libpng-dev");
  }
  if (bytes.starts_with("RIFF") && bytes.substr(0, 12).ends_with("WEBP")) {
    if constexpr (RETORT_HAS_WEBP != 0) return open_webp(bytes);
    throw missing_decoder("WebP", "libwebp-dev");
  }
  throw Unreadable(bytes.empty() ? "it is empty" : "it is not a JPEG, PNG or WebP image");
}

// ITU-R 601's weights, in Pillow's fixed point.
void colour_to_grey(PixelView& view) {
  for (int64_t row = 0; row < view.size.height; ++row) {
    uint8_t* grey = view.at(row, 0);
    for (int64_t column = 0; column < view.size.width; ++column) {
      const uint8_t* pixel = view.at(row, column);
      grey[column] = (pixel[0] * 19595U + pixel[1] * 38470U + pixel[2] * 7471U + 32768U) >> 16U;
    }
  }
  view.channels = 1;
  view.column_step = 1;
}

}  // namespace

ImageFile::ImageFile(const fs::path& path, bool turns_upright)
    : bytes_(read_image_bytes(path)),
      decoder_(open_by_content(bytes_)),
      orientation_(turns_upright ? Orientation(decoder_->exif()) : Orientation()) {
  if (size().area() > kMostPixels) {
    throw Unreadable(
        fmt::format("at {}x{} it passes the limit of {} pixels", size().height, size().width, kMostPixels));
  }
}

Picture ImageFile::decode(Region region, bool wants_colour) {
  Picture picture = decoder_->decode(orientation_.stored(region, decoder_->size()));
  if (picture.view.channels > 1 && !wants_colour) {
    colour_to_grey(picture.view);
  }
  picture.view = orientation_.upright(picture.view);
  return picture;
}

}  // namespace retort
