#include <webp/decode.h>

#include "data/images/decoder.h"

namespace retort {
namespace {

class WebpDecoder : public Decoder {
 public:
  explicit WebpDecoder(std::string_view bytes)
      : bytes_(reinterpret_cast<const uint8_t*>(bytes.data())), length_(bytes.size()) {
    if (WebPGetFeatures(bytes_, length_, &features_) != VP8_STATUS_OK) {
      throw Unreadable("its header is damaged");
    }
    if (features_.has_animation != 0) {
      throw Unreadable("it is an animation");
    }
  }

  Extent size() const override { return {features_.height, features_.width}; }

  // libwebp's own cropping gives other colours along the edges.
  Picture decode(Region region) override {
    Picture picture(size(), 3);
    if (WebPDecodeRGBInto(bytes_, length_, picture.view.data, size().area() * 3,
                          static_cast<int>(picture.view.row_step)) == nullptr) {
      throw Unreadable("it is damaged or cut short");
    }
    picture.view = picture.view.part(region);
    return picture;
  }

 private:
  const uint8_t* bytes_;
  size_t length_;
  WebPBitstreamFeatures features_{};
};

}  // namespace

std::unique_ptr<Decoder> open_webp(std::string_view bytes) { return std::make_unique<WebpDecoder>(bytes); }

}  // namespace retort
