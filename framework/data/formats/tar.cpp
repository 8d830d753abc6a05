#include "data/formats/tar.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cstdlib>

#include "data/formats/byte_stream.h"

namespace retort {
namespace {

constexpr uint64_t kBlockBytes = 512;

// The block before each entry.
class Header {
 public:
  explicit Header(ByteStream& stream)
      : bytes_(static_cast<const char*>(stream.read(kBlockBytes).const_data_ptr()), kBlockBytes) {}

  bool ends_archive() const { return bytes_[0] == '\0'; }
  bool is_file() const { return bytes_[156] == '0' || bytes_[156] == '\0'; }
  std::string file_name() const { return fs::path(text(0, 100)).filename().string(); }
  uint64_t size() const { return octal(124, 12); }

  // The checksum adds up the header's bytes, with spaces in its own place.
  bool is_sound() const {
    const std::string blanked = std::string(bytes_).replace(148, 8, 8, ' ');
    uint64_t sum = 0;
    for (const unsigned char byte : blanked) {
      sum += byte;
    }
    return sum == octal(148, 8);
  }

 private:
  std::string text(size_t offset, size_t length) const {
    return bytes_.substr(offset, std::min(length, bytes_.find('\0', offset) - offset));
  }
  uint64_t octal(size_t offset, size_t length) const {
    return std::strtoull(text(offset, length).c_str(), nullptr, 8);
  }

  std::string bytes_;
};

}  // namespace

NamedTensors read_from_tar(const fs::path& archive, const std::vector<std::string>& names) {
  ByteStream stream(archive);
  NamedTensors files;
  for (Header header(stream); !header.ends_archive(); header = Header(stream)) {
    if (!header.is_sound()) {
      stream.reject("it is not a tar archive, or is damaged");
    }
    const at::Tensor content = stream.read(header.size());
    stream.read((kBlockBytes - header.size() % kBlockBytes) % kBlockBytes);
    if (header.is_file() && std::ranges::contains(names, header.file_name())) {
      files[header.file_name()] = content;
    }
  }
  stream.finish();
  for (const std::string& name : names) {
    if (!files.contains(name)) {
      stream.reject(fmt::format("it holds no {}", name));
    }
  }
  return files;
}

}  // namespace retort
