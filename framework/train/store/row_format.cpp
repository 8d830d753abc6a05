#include "train/store/row_format.h"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

namespace retort {
namespace {

// Images are kept channels-last, as the kernels make and take them.
at::Tensor in_stored_order(const at::Tensor& value) { return value.dim() == 4 ? value.movedim(1, 3) : value; }
at::Tensor in_usual_order(const at::Tensor& value) { return value.dim() == 4 ? value.movedim(3, 1) : value; }

}  // namespace

RowFormat::RowFormat(const Tensors& example) {
  for (const at::Tensor& value : example) {
    const int64_t bytes = value[0].numel() * value.element_size();
    fields_.push_back({value.scalar_type(), in_stored_order(value).sizes().slice(1).vec(), bytes});
    width_ += bytes;
  }
}

std::vector<std::string> RowFormat::describe() const {
  std::vector<std::string> lines;
  lines.reserve(fields_.size());
  for (const Field& field : fields_) {
    lines.push_back(fmt::format("{} {}", c10::toString(field.dtype), fmt::join(field.shape, "x")));
  }
  return lines;
}

at::Tensor RowFormat::pack(const Tensors& values) const {
  Tensors columns;
  for (const auto& [field, value] : std::views::zip(fields_, values)) {
    const at::Tensor ordered = in_stored_order(value);
    TORCH_CHECK(ordered.sizes().slice(1).equals(field.shape), "a value of shape ", value.sizes(),
                " differs from the dry run's in more than its samples");
    columns.push_back(
        ordered.to(field.dtype).contiguous().view(-1).view(at::kByte).view({value.size(0), field.bytes}));
  }
  return columns.size() == 1 ? columns.front() : at::cat(columns, 1);
}

Tensors RowFormat::unpack(const at::Tensor& rows) const {
  Tensors values;
  int64_t offset = 0;
  for (const Field& field : fields_) {
    Shape shape{rows.size(0)};
    shape.append_range(field.shape);
    // A column of one row is contiguous as it lies, but may be misaligned.
    const at::Tensor column =
        fields_.size() == 1 ? rows : rows.narrow(1, offset, field.bytes).clone(at::MemoryFormat::Contiguous);
    values.push_back(in_usual_order(column.view(field.dtype).view(shape)));
    offset += field.bytes;
  }
  return values;
}

std::string_view rows_of(const at::Tensor& matrix, int64_t first, int64_t count) {
  return {static_cast<const char*>(matrix.const_data_ptr()) + first * matrix.size(1),
          static_cast<size_t>(count * matrix.size(1))};
}

void write_row(const at::Tensor& matrix, int64_t row, std::string_view bytes) {
  std::ranges::copy(bytes, static_cast<char*>(matrix.data_ptr()) + row * matrix.size(1));
}

}  // namespace retort
