#include "data/formats/byte_stream.h"

#include <ATen/ATen.h>
#include <spdlog/fmt/fmt.h>
#include <zlib.h>

#include <array>
#include <cerrno>

namespace retort {
namespace {

constexpr uint64_t kBestDeflateRatio = 1032;
constexpr unsigned kBufferBytes = 1U << 18U;
constexpr std::string_view kCutShort = "it is cut short";

}  // namespace

ByteStream::ByteStream(fs::path path) : path_(std::move(path)), file_(gzopen(path_.c_str(), "rb"), gzclose) {
  if (!file_) {
    throw Mistake(
        fmt::format("cannot read '{}': {}", path_.string(), std::generic_category().message(errno)));
  }
  gzbuffer(file_.get(), kBufferBytes);
  most_bytes_ = fs::file_size(path_) * (gzdirect(file_.get()) != 0 ? 1 : kBestDeflateRatio);
}

at::Tensor ByteStream::read(uint64_t count) {
  if (count > most_bytes_) {
    reject(kCutShort);
  }
  at::Tensor bytes = at::empty({static_cast<int64_t>(count)}, at::kByte);
  if (read_some(bytes.data_ptr(), count) < count) {
    reject(kCutShort);
  }
  return bytes;
}

uint64_t ByteStream::finish() {
  std::array<char, 1U << 14U> ignored{};
  uint64_t left = 0;
  while (const size_t count = read_some(ignored.data(), ignored.size())) {
    left += count;
  }
  return left;
}

void ByteStream::reject(std::string_view cause) const {
  throw Mistake(fmt::format("cannot use '{}': {}", path_.string(), cause),
                "replace the file, or remove it so that it is downloaded again");
}

size_t ByteStream::read_some(void* buffer, size_t count) {
  const size_t received = gzfread(buffer, 1, count, file_.get());
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) {
    reject(std::generic_category().message(errno));
  }
  if (status != Z_OK) {
    reject(status == Z_BUF_ERROR ? kCutShort : "its compressed data is damaged");
  }
  return received;
}

}  // namespace retort
