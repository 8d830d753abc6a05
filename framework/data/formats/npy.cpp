#include "data/formats/npy.h"

#include <ATen/ATen.h>
#include <c10/util/safe_numerics.h>
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>

#include "core/error.h"
#include "core/text.h"

namespace retort {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kMostDimensions = 32;

std::string_view take(std::string_view& bytes, size_t count) {
  if (bytes.size() < count) {
    throw Mistake("it is cut short");
  }
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

// The header is a Python dict, returned without its spaces:
// {'descr':'<f4','fortran_order':False,'shape':(2,3),}
std::string take_header(std::string_view& bytes) {
  if (take(bytes, kMagic.size()) != kMagic) {
    throw Mistake("it is not a NumPy array");
  }
  const bool is_first_version = take(bytes, 2)[0] == 1;
  const std::string_view length_bytes = take(bytes, is_first_version ? 2 : 4);
  uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  std::string header(take(bytes, length));
  std::erase(header, ' ');
  return header;
}

std::string field(const std::string& header, std::string_view opening, char closing) {
  const size_t found = header.find(opening);
  if (found == std::string::npos) {
    throw Mistake("it is not a plain array of numbers");
  }
  const size_t start = found + opening.size();
  return header.substr(start, header.find(closing, start) - start);
}

at::ScalarType type_of(const std::string& header) {
  const std::map<std::string, at::ScalarType> types = {
      {"|b1", at::kBool},   {"|u1", at::kByte}, {"|i1", at::kChar},   {"<i2", at::kShort},
      {"<u2", at::kUInt16}, {"<i4", at::kInt},  {"<u4", at::kUInt32}, {"<i8", at::kLong},
      {"<u8", at::kUInt64}, {"<f2", at::kHalf}, {"<f4", at::kFloat},  {"<f8", at::kDouble}};
  const std::string name = field(header, "'descr':'", '\'');
  if (!types.contains(name)) {
    throw Mistake(fmt::format("its dtype '{}' is not a little-endian float, integer or bool", name),
                  "save it with astype(numpy.float32) or astype(numpy.int64)");
  }
  return types.at(name);
}

std::vector<int64_t> shape_of(const std::string& header) {
  std::vector<int64_t> shape;
  for (const std::string& size : split(field(header, "'shape':(", ')'), ',')) {
    if (!size.empty()) {
      shape.push_back(parse_integer(size).value_or(-1));
    }
  }
  if (shape.size() > kMostDimensions || std::ranges::any_of(shape, [](int64_t size) { return size < 0; })) {
    throw Mistake("its shape is damaged");
  }
  return shape;
}

at::Tensor parse(std::string_view bytes) {
  const std::string header = take_header(bytes);
  const at::ScalarType type = type_of(header);
  const std::vector<int64_t> shape = shape_of(header);
  uint64_t count = 0;
  if (c10::safe_multiplies_u64(shape, &count) || count > bytes.size() ||
      count * at::elementSize(type) != bytes.size()) {
    throw Mistake("its length does not match its shape");
  }
  std::vector<int64_t> layout(shape.size());
  std::ranges::iota(layout, 0);
  if (field(header, "'fortran_order':", ',') == "True") {
    std::ranges::reverse(layout);
  }
  at::Tensor array = at::empty_permuted(shape, layout, type);
  std::copy_n(bytes.data(), bytes.size(), static_cast<char*>(array.data_ptr()));
  return array;
}

}  // namespace

at::Tensor parse_npy(std::string_view bytes, std::string_view label) {
  try {
    return parse(bytes);
  } catch (const Mistake& mistake) {
    throw Mistake(fmt::format("cannot use {}: {}", label, mistake.what()));
  }
}

}  // namespace retort
