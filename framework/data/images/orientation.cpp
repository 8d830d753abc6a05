#include "data/images/orientation.h"

#include <utility>

namespace retort {
namespace {

constexpr size_t kOrientationTag = 0x0112;
constexpr size_t kExifEntryBytes = 12;

// The tag's value in the first directory, or 0.
size_t orientation_code(std::string_view exif) {
  const auto number_at = [&](size_t offset, size_t bytes) {
    size_t number = 0;
    for (size_t byte = 0; byte < bytes && offset + bytes <= exif.size(); ++byte) {
      const size_t index = exif.starts_with("MM") ? byte : bytes - 1 - byte;
      number = number * 256 + static_cast<uint8_t>(exif[offset + index]);
    }
    return number;
  };
  const size_t directory = number_at(4, 4);
  for (size_t index = 0; index < number_at(directory, 2); ++index) {
    const size_t entry = directory + 2 + index * kExifEntryBytes;
    if (number_at(entry, 2) == kOrientationTag) {
      return number_at(entry + 8, 2);
    }
  }
  return 0;
}

}  // namespace

Orientation::Orientation(std::string_view exif) {
  const size_t code = orientation_code(exif);
  reverses_rows_ = code == 3 || code == 4 || code == 6 || code == 7;
  reverses_columns_ = code == 2 || code == 3 || code == 7 || code == 8;
  transposes_ = code >= 5 && code <= 8;
}

Extent Orientation::upright(Extent stored) const {
  return transposes_ ? Extent{stored.width, stored.height} : stored;
}

PixelView Orientation::upright(PixelView stored) const {
  if (reverses_rows_) {
    stored.data = stored.at(stored.size.height - 1, 0);
    stored.row_step = -stored.row_step;
  }
  if (reverses_columns_) {
    stored.data = stored.at(0, stored.size.width - 1);
    stored.column_step = -stored.column_step;
  }
  if (transposes_) {
    std::swap(stored.row_step, stored.column_step);
  }
  stored.size = upright(stored.size);
  return stored;
}

Region Orientation::stored(Region upright, Extent stored_size) const {
  if (transposes_) {
    upright = {{upright.corner.left, upright.corner.top}, {upright.size.width, upright.size.height}};
  }
  return {{reverses_rows_ ? stored_size.height - upright.bottom() : upright.corner.top,
           reverses_columns_ ? stored_size.width - upright.right() : upright.corner.left},
          upright.size};
}

}  // namespace retort
