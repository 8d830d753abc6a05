#include "weights/file_format.h"

#include <algorithm>

#include "core/error.h"

namespace retort {

FileFormat detect_format(std::string_view bytes) {
  if (bytes.empty()) {
    throw Mistake("it is empty");
  }
  // The header's length, which is far below 4 GB, and then the header.
  if (bytes.size() > 8 && bytes.substr(4, 5) == std::string_view("\0\0\0\0{", 5)) {
    return FileFormat::kSafetensors;
  }
  if (bytes.starts_with("PK\3\4")) {
    return FileFormat::kTorchZip;
  }
  if (bytes.starts_with('\x80')) {
    return FileFormat::kTorchLegacy;
  }
  const std::string_view text = bytes.substr(std::min(bytes.find_first_not_of(" \t\r\n"), bytes.size()));
  if (text.starts_with('{')) {
    return FileFormat::kShardIndex;
  }
  if (text.starts_with("version https://git-lfs")) {
    throw Mistake("it is a Git LFS pointer, not the file itself", "run `git lfs pull` in its repository");
  }
  if (text.starts_with('<')) {
    throw Mistake("it is an HTML or XML page, not weights",
                  "a download probably saved an error or login page");
  }
  if (bytes.starts_with("\x1f\x8b")) {
    throw Mistake("it is compressed with gzip", "unpack it first");
  }
  if (bytes.size() > 262 && bytes.substr(257, 5) == "ustar") {
    throw Mistake("it is a tar archive",
                  "unpack it; if PyTorch 0.1 wrote it, load and save it again in Python");
  }
  throw Mistake(bytes.size() <= 8 ? "it is truncated: it has only a few bytes"
                                  : "it is neither a safetensors nor a torch.save file");
}

}  // namespace retort
