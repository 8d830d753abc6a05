#include <png.h>

#include <vector>

#include "data/images/decoder.h"

namespace retort {
namespace {

[[noreturn]] void throw_png_error(png_structp /*state*/, const char* message) { throw Unreadable(message); }

void ignore_png_warning(png_structp /*state*/, const char* /*message*/) {}

void take_png_bytes(png_structp state, png_bytep out, size_t count) {
  std::string_view& unread = *static_cast<std::string_view*>(png_get_io_ptr(state));
  if (unread.size() < count) {
    throw Unreadable("it is cut short");
  }
  unread.remove_prefix(unread.copy(reinterpret_cast<char*>(out), count));
}

class PngDecoder : public Decoder {
 public:
  ~PngDecoder() override { png_destroy_read_struct(&state_, &header_, nullptr); }

  void read_header(std::string_view bytes) {
    unread_ = bytes;
    png_set_read_fn(state_, &unread_, take_png_bytes);
    // Profiles, text and the like change no pixel.
    png_set_keep_unknown_chunks(state_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_read_info(state_, header_);
  }

  Extent size() const override {
    return {png_get_image_height(state_, header_), png_get_image_width(state_, header_)};
  }

  // Every row is read, since the checksum that vouches for the first may come after the last.
  Picture decode(Region region) override {
    png_set_expand(state_);
    png_set_strip_16(state_);
    png_set_strip_alpha(state_);
    png_set_interlace_handling(state_);
    png_read_update_info(state_, header_);

    Picture picture({region.size.height, size().width}, png_get_channels(state_, header_));
    std::vector<png_bytep> rows(size().height);  // Null for those that are not kept.
    for (int64_t row = 0; row < region.size.height; ++row) {
      rows[region.corner.top + row] = picture.view.at(row, 0);
    }
    png_read_image(state_, rows.data());
    picture.view = picture.view.part({{0, region.corner.left}, region.size});
    return picture;
  }

 private:
  std::string_view unread_;
  png_structp state_ =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, throw_png_error, ignore_png_warning);
  png_infop header_ = png_create_info_struct(state_);
};

}  // namespace

std::unique_ptr<Decoder> open_png(std::string_view bytes) {
  auto decoder = std::make_unique<PngDecoder>();
  decoder->read_header(bytes);
  return decoder;
}

}  // namespace retort
