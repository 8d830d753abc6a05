#pragma once

#include <ATen/core/Tensor.h>

#include "config/node.h"
#include "train/store/row_table.h"

namespace retort {

// What a table on disk says of itself.
struct TableLabel {
  uint64_t identity = 0;
  int64_t width = 0;
  // For people: the models, precision and values.
  ConfigNode contents;
  // A few outputs for a fixed input. They show a change to the teacher's code, which the identity cannot.
  std::vector<double> witness;
  double tolerance = 0;
};

// Opens the store's table of that identity, and makes both if need be. `max_bytes` is for the whole store.
std::unique_ptr<RowTable> open_disk_table(const fs::path& store, const TableLabel& label, int64_t max_bytes);

}  // namespace retort
