#include "tests/support/image_files.h"

#include <ATen/ATen.h>
#include <spdlog/fmt/fmt.h>

#include <cstdio>

#include "core/random.h"

#if RETORT_WRITES_IMAGES
#include <jpeglib.h>
#include <png.h>
#endif

namespace retort::testing {
namespace {

#if RETORT_WRITES_IMAGES
// Both take [H, W, C].
void write_png(std::FILE* file, const at::Tensor& pixels) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.height = pixels.size(0);
  image.width = pixels.size(1);
  image.format = pixels.size(2) == 1 ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB;
  png_image_write_to_stdio(&image, file, 0, pixels.const_data_ptr(), 0, nullptr);
}

void write_jpeg(std::FILE* file, const at::Tensor& pixels) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct encoder{};
  encoder.err = jpeg_std_error(&errors);
  jpeg_create_compress(&encoder);
  jpeg_stdio_dest(&encoder, file);
  encoder.image_height = pixels.size(0);
  encoder.image_width = pixels.size(1);
  encoder.input_components = static_cast<int>(pixels.size(2));
  encoder.in_color_space = pixels.size(2) == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&encoder);
  jpeg_start_compress(&encoder, TRUE);
  while (encoder.next_scanline < encoder.image_height) {
    JSAMPROW row = pixels.data_ptr<uint8_t>() + encoder.next_scanline * pixels.stride(0);
    jpeg_write_scanlines(&encoder, &row, 1);
  }
  jpeg_finish_compress(&encoder);
  jpeg_destroy_compress(&encoder);
}
#endif

}  // namespace

bool has_image_libraries() { return RETORT_WRITES_IMAGES != 0; }

void write_image(const fs::path& path, [[maybe_unused]] const at::Tensor& pixels) {
  fs::create_directories(path.parent_path());
  std::FILE* file = std::fopen(path.c_str(), "wb");
  TORCH_CHECK(has_image_libraries() && file != nullptr, "cannot write ", path.string());
#if RETORT_WRITES_IMAGES
  (path.extension() == ".png" ? write_png : write_jpeg)(file, pixels.permute({1, 2, 0}).contiguous());
#endif
  std::fclose(file);
}

void write_image_folder(const fs::path& root, const std::vector<std::string>& classes,
                        int64_t images_per_class, int64_t side) {
  for (const std::string& name : classes) {
    const at::Generator draws = RandomKey().child(name).generator();
    const at::Tensor colour = at::randint(224, {3, 1, 1}, draws, at::kByte);
    for (int64_t index = 0; index < images_per_class; ++index) {
      const at::Tensor noise =
          at::randint(32, {3, side + index % 3 * side / 4, side + index % 2 * side / 2}, draws, at::kByte);
      write_image(root / name / fmt::format("{}.{}", index, index % 2 == 0 ? "jpg" : "png"), colour + noise);
    }
  }
}

}  // namespace retort::testing
