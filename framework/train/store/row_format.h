#pragma once

#include "nn/module.h"

namespace retort {

// Lays a batch of several values out as a matrix of bytes, with one row for each sample.
class RowFormat {
 public:
  // Takes the types and shapes from these.
  explicit RowFormat(const Tensors& example);

  int64_t width() const { return width_; }
  // Such as "Float 32x32x16", for each value.
  std::vector<std::string> describe() const;

  at::Tensor pack(const Tensors& values) const;
  Tensors unpack(const at::Tensor& rows) const;

 private:
  struct Field {
    c10::ScalarType dtype;
    Shape shape;
    int64_t bytes;
  };

  std::vector<Field> fields_;
  int64_t width_ = 0;
};

// Rows of such a matrix on the host.
std::string_view rows_of(const at::Tensor& matrix, int64_t first, int64_t count = 1);
void write_row(const at::Tensor& matrix, int64_t row, std::string_view bytes);

}  // namespace retort
