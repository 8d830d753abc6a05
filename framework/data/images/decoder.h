#pragma once

#include <memory>
#include <stdexcept>
#include <string_view>

#include "data/kernels/pixel_view.h"

namespace retort {

// What is wrong with an image's bytes.
class Unreadable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// An image whose header has been read. Its bytes must outlive it. All its errors are Unreadable.
class Decoder {
 public:
  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;

  virtual Extent size() const = 0;
  // The EXIF block, from its TIFF header on.
  virtual std::string_view exif() const { return {}; }
  // Grey or RGB: the very pixels that decoding the whole image gives there. Call it once.
  virtual Picture decode(Region region) = 0;
};

std::unique_ptr<Decoder> open_jpeg(std::string_view bytes);
std::unique_ptr<Decoder> open_png(std::string_view bytes);
std::unique_ptr<Decoder> open_webp(std::string_view bytes);

}  // namespace retort
