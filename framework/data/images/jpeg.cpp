// clang-format off: each needs the one before it.
#include <cstdio>
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <algorithm>
#include <array>
#include <vector>

#include "data/images/decoder.h"

namespace retort {
namespace {

// Colour is interpolated from neighbours, so the columns at the edge of a partial row come out differently.
constexpr int64_t kJpegMargin = 4;
constexpr std::string_view kExifPrefix{"Exif\0\0", 6};

[[noreturn]] void throw_jpeg_error(j_common_ptr decoder) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  decoder->err->format_message(decoder, message.data());
  throw Unreadable(message.data());
}

// After these warnings libjpeg goes on with pixels that it makes up. The others are harmless.
void throw_if_pixels_are_lost(j_common_ptr decoder, int /*level*/) {
  const int code = decoder->err->msg_code;
  if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
      code == JWRN_MUST_RESYNC) {
    throw_jpeg_error(decoder);
  }
}

// Like Pillow, this takes the inks to be stored inverted, as Adobe's programs do, and uses no colour profile.
void inks_to_rgb(PixelView& view) {
  for (int64_t row = 0; row < view.size.height; ++row) {
    for (uint8_t* pixel = view.at(row, 0); pixel != view.at(row, view.size.width); pixel += 4) {
      const int light = pixel[3];
      for (int channel = 0; channel < 3; ++channel) {
        pixel[channel] = static_cast<uint8_t>(light - ((255 - pixel[channel]) * light + 127) / 255);
      }
    }
  }
  view.channels = 3;
}

class JpegDecoder : public Decoder {
 public:
  JpegDecoder() {
    state_.err = jpeg_std_error(&errors_);
    errors_.error_exit = throw_jpeg_error;
    errors_.emit_message = throw_if_pixels_are_lost;
    jpeg_create_decompress(&state_);
  }
  ~JpegDecoder() override { jpeg_destroy_decompress(&state_); }

  void read_header(std::string_view bytes) {
    jpeg_mem_src(&state_, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
    jpeg_save_markers(&state_, JPEG_APP0 + 1, UINT16_MAX);
    jpeg_read_header(&state_, TRUE);
    // Otherwise only a crop that reaches the missing rows would find this out.
    if (bytes.substr(bytes.size() - state_.src->bytes_in_buffer).rfind("\xFF\xD9") ==
        std::string_view::npos) {
      throw Unreadable("it is cut short");
    }
  }

  Extent size() const override { return {state_.image_height, state_.image_width}; }

  std::string_view exif() const override {
    for (jpeg_saved_marker_ptr marker = state_.marker_list; marker != nullptr; marker = marker->next) {
      const std::string_view block(reinterpret_cast<const char*>(marker->data), marker->data_length);
      if (block.starts_with(kExifPrefix)) {
        return block.substr(kExifPrefix.size());
      }
    }
    return {};
  }

  Picture decode(Region region) override {
    jpeg_start_decompress(&state_);
    auto left = static_cast<JDIMENSION>(std::max<int64_t>(region.corner.left - kJpegMargin, 0));
    auto width = static_cast<JDIMENSION>(std::min(region.right() + kJpegMargin, size().width) - left);
    jpeg_crop_scanline(&state_, &left, &width);
    jpeg_skip_scanlines(&state_, static_cast<JDIMENSION>(region.corner.top));

    Picture picture({region.size.height, width}, state_.output_components);
    std::vector<JSAMPROW> rows(region.size.height);
    for (int64_t row = 0; row < region.size.height; ++row) {
      rows[row] = picture.view.at(row, 0);
    }
    for (size_t done = 0; done < rows.size();) {
      done += jpeg_read_scanlines(&state_, &rows[done], static_cast<JDIMENSION>(rows.size() - done));
    }
    picture.view = picture.view.part({{0, region.corner.left - left}, region.size});
    if (state_.out_color_space == JCS_CMYK) {
      inks_to_rgb(picture.view);
    } else if (state_.out_color_space == JCS_UNKNOWN) {
      throw Unreadable("its colours are not grey, RGB or CMYK");
    }
    return picture;
  }

 private:
  jpeg_error_mgr errors_{};
  jpeg_decompress_struct state_{};
};

}  // namespace

std::unique_ptr<Decoder> open_jpeg(std::string_view bytes) {
  auto decoder = std::make_unique<JpegDecoder>();
  decoder->read_header(bytes);
  return decoder;
}

}  // namespace retort
