#pragma once

#include <string>

#include "core/files.h"
#include "data/images/decoder.h"
#include "data/images/orientation.h"

namespace retort {

// A JPEG, PNG or WebP file, whatever its name, with its header read. Any fault of the file's is Unreadable.
class ImageFile {
 public:
  ImageFile(const fs::path& path, bool turns_upright);

  Extent size() const { return orientation_.upright(decoder_->size()); }

  // A part of it, in colour only if it has colour and that is wanted. Call it once.
  Picture decode(Region region, bool wants_colour);

 private:
  std::string bytes_;
  std::unique_ptr<Decoder> decoder_;
  Orientation orientation_;
};

}  // namespace retort
