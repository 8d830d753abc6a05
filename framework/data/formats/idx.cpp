#include "data/formats/idx.h"

#include <arpa/inet.h>
#include <c10/util/safe_numerics.h>
#include <spdlog/fmt/fmt.h>

#include <cstring>

#include "data/formats/byte_stream.h"

namespace retort {
namespace {

constexpr uint32_t kUnsignedBytes = 0x0800;

uint32_t read_big_endian(ByteStream& stream) {
  uint32_t value = 0;
  std::memcpy(&value, stream.read(sizeof value).const_data_ptr(), sizeof value);
  return ntohl(value);
}

}  // namespace

at::Tensor read_idx(const fs::path& path, uint32_t dimensions) {
  ByteStream stream(path);
  if (read_big_endian(stream) != kUnsignedBytes + dimensions) {
    stream.reject(fmt::format("it is not an idx file of {}-dimensional bytes", dimensions));
  }
  std::vector<int64_t> shape(dimensions);
  for (int64_t& size : shape) {
    size = read_big_endian(stream);
  }
  uint64_t count = 0;
  if (c10::safe_multiplies_u64(shape, &count) || count == 0) {
    stream.reject("its header gives no usable size");
  }
  const at::Tensor values = stream.read(count);
  if (stream.finish() > 0) {
    stream.reject("it is longer than its header says");
  }
  return values.view(shape);
}

}  // namespace retort
