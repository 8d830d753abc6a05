#pragma once

#include <ATen/core/Tensor.h>

#include <string_view>
#include <vector>

#include "weights/shared_bytes.h"

namespace retort {

// An element type, and what the file formats call it.
struct ElementType {
  at::ScalarType type;
  std::string_view in_safetensors;
  std::string_view in_pickle;
};

// Each lookup is a Mistake for a type that is not supported.
const ElementType& element_type(at::ScalarType type);
at::ScalarType element_type_named(std::string_view name, std::string_view ElementType::* format);

// Where a file says that a tensor's elements lie. Strides and offset count elements.
struct TensorLayout {
  at::ScalarType type = at::kFloat;
  std::vector<int64_t> shape{};
  std::vector<int64_t> strides{};
  int64_t offset = 0;
};

TensorLayout contiguous_layout(at::ScalarType type, const std::vector<int64_t>& shape);

// A tensor over `bytes`, which are copied only if misaligned. A layout that leaves them is a Mistake.
at::Tensor view_as_tensor(const SharedBytes& bytes, const TensorLayout& layout);

// A tensor's elements in row-major order, in host memory; without a copy if they already are.
SharedBytes bytes_of(const at::Tensor& tensor);

// Equal for two tensors if they view the same elements in the same way, as tied weights do.
using TensorIdentity = std::tuple<const void*, at::ScalarType, std::vector<int64_t>, std::vector<int64_t>>;
TensorIdentity identity_of(const at::Tensor& tensor);

}  // namespace retort
