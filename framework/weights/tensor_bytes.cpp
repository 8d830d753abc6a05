#include "weights/tensor_bytes.h"

#include <ATen/ATen.h>
#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <algorithm>
#include <array>

namespace retort {
namespace {

constexpr size_t kMostAxes = 32;
// Far above any real tensor, and low enough that sums of such counts cannot overflow.
constexpr int64_t kMostElements = int64_t{1} << 48U;

constexpr std::array<ElementType, 11> kElementTypes{{
    {at::kFloat, "F32", "FloatStorage"},
    {at::kHalf, "F16", "HalfStorage"},
    {at::kBFloat16, "BF16", "BFloat16Storage"},
    {at::kDouble, "F64", "DoubleStorage"},
    {at::kComplexFloat, "C64", "ComplexFloatStorage"},
    {at::kLong, "I64", "LongStorage"},
    {at::kInt, "I32", "IntStorage"},
    {at::kShort, "I16", "ShortStorage"},
    {at::kChar, "I8", "CharStorage"},
    {at::kByte, "U8", "ByteStorage"},
    {at::kBool, "BOOL", "BoolStorage"},
}};

int64_t checked_product(int64_t left, int64_t right) {
  if (left < 0 || right < 0 || (right > 0 && left > kMostElements / right)) {
    throw Mistake("a tensor claims an impossible shape, stride or offset");
  }
  return left * right;
}

}  // namespace

const ElementType& element_type(at::ScalarType type) {
  const auto* found = std::ranges::find(kElementTypes, type, &ElementType::type);
  if (found == kElementTypes.end()) {
    throw Mistake(fmt::format("tensors of type {} are not supported", c10::toString(type)));
  }
  return *found;
}

at::ScalarType element_type_named(std::string_view name, std::string_view ElementType::* format) {
  const auto* found = std::ranges::find(kElementTypes, name, format);
  if (found == kElementTypes.end()) {
    throw Mistake(fmt::format("it has tensors of type '{:.80}', which is not supported", name));
  }
  return found->type;
}

TensorLayout contiguous_layout(at::ScalarType type, const std::vector<int64_t>& shape) {
  if (shape.size() > kMostAxes) {
    throw Mistake(fmt::format("a tensor claims {} axes, and the limit is {}", shape.size(), kMostAxes));
  }
  TensorLayout layout{type, shape, std::vector<int64_t>(shape.size())};
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    layout.strides[axis] = stride;
    stride = checked_product(stride, shape[axis] == 0 ? 1 : shape[axis]);
  }
  return layout;
}

at::Tensor view_as_tensor(const SharedBytes& bytes, const TensorLayout& layout) {
  if (contiguous_layout(layout.type, layout.shape).strides.size() != layout.strides.size()) {
    throw Mistake("a tensor's strides do not match its shape");
  }
  if (std::ranges::contains(layout.shape, 0)) {
    return at::empty(layout.shape, layout.type);
  }
  int64_t span = 1;
  for (size_t axis = 0; axis < layout.shape.size(); ++axis) {
    span += checked_product(layout.shape[axis] - 1, checked_product(layout.strides[axis], 1));
  }
  const auto width = static_cast<int64_t>(c10::elementSize(layout.type));
  const SharedBytes elements =
      bytes.slice(checked_product(layout.offset, width), span * width).aligned_to(width);
  return at::from_blob(
      const_cast<char*>(elements.view.data()), layout.shape, layout.strides,
      [owner = elements.owner](void* /*data*/) {}, at::dtype(layout.type), at::Device(at::kCPU));
}

SharedBytes bytes_of(const at::Tensor& tensor) {
  const auto plain = std::make_shared<at::Tensor>(tensor.detach().to(at::kCPU).contiguous());
  return {{static_cast<const char*>(plain->const_data_ptr()), plain->nbytes()}, plain};
}

TensorIdentity identity_of(const at::Tensor& tensor) {
  return {tensor.const_data_ptr(), tensor.scalar_type(), tensor.sizes().vec(), tensor.strides().vec()};
}

}  // namespace retort
