#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/files.h"
#include "data/formats/table_rows.h"

namespace retort {

// A table as people save it: divided by tabs, commas, semicolons or bars, with a header or none, and perhaps
// with a title above it. What can be read in two ways is a Mistake that names the line.
class TableFile {
 public:
  using RowTest = std::function<bool(const TableRow&)>;

  // The header is the first row to name `key_column`. If none near the top does, the table starts at the
  // first row that passes `looks_like_data`. `hint` is for a table that has neither.
  TableFile(fs::path path, std::string_view key_column, const RowTest& looks_like_data,
            const std::string& hint);
  TableFile(const TableFile&) = delete;
  TableFile& operator=(const TableFile&) = delete;

  bool has_header() const { return has_header_; }
  // The header, or else the first row of data.
  const TableRow& first_row() const { return first_row_; }
  // Where the header has this name, in any letter case.
  std::optional<size_t> column(std::string_view name) const;

  // Reads the next row of data, if there is one.
  bool next(TableRow& row);

  Mistake mistake_at(const TableRow& row, const std::string& message, const std::string& hint = {}) const;

 private:
  // Goes to the earliest row that passes, with the delimiter that gives it the most fields.
  bool start_at(const RowTest& passes);

  fs::path path_;
  std::string text_;
  TableRows rows_;
  TableRow first_row_;
  // The rows above that one.
  std::vector<TableRow> titles_;
  bool has_header_ = false;
};

}  // namespace retort
