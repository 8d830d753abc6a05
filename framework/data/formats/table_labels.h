#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "data/formats/table_file.h"

namespace retort {

struct ClassLabels {
  std::vector<int32_t> labels;
  int64_t num_classes = 0;
  // Sorted. Empty if the labels were numbers.
  std::vector<std::string> names;
};

// Gathers a table's column of classes. If all are numbers they are indices, and otherwise all are names.
class LabelColumn {
 public:
  explicit LabelColumn(const TableFile& table) : table_(table) {}

  void add(const TableRow& row, std::string_view label);
  ClassLabels finish() &&;

 private:
  struct Spelling {
    int32_t order_of_finding;
    TableRow first_row;
  };

  int32_t index_from(const std::string& label, const Spelling& spelling) const;

  const TableFile& table_;
  std::map<std::string, Spelling, std::less<>> spellings_;
  std::vector<int32_t> found_;
};

}  // namespace retort
