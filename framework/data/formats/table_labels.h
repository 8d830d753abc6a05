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

// Gathers a table's column of classes. They are indices if all are numbers, and names if none is.
class LabelColumn {
 public:
  LabelColumn(const TableFile& table, bool numbers_are_names)
      : table_(table), numbers_are_names_(numbers_are_names) {}

  void add(const TableRow& row, std::string_view field);
  ClassLabels finish() &&;

 private:
  struct Spelling {
    int32_t order_of_finding;
    TableRow first_row;
  };

  bool holds_names() const;
  int32_t index_from(const std::string& label, const Spelling& spelling) const;

  const TableFile& table_;
  bool numbers_are_names_;
  std::map<std::string, Spelling> spellings_;
  std::vector<int32_t> found_;
};

}  // namespace retort
