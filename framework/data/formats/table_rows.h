#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace retort {

struct TableRow {
  // Where it starts, counted from 1.
  int64_t line = 0;
  // Without quotes, or the spaces around them. Empty ones at the end are left off.
  std::vector<std::string> fields;
  // How many fields it had before that.
  size_t width = 0;
  // Whether a quote opened a field and the text ended before it was closed.
  bool is_unclosed = false;

  std::string_view operator[](size_t column) const {
    return column < fields.size() ? std::string_view(fields[column]) : std::string_view();
  }
};

// Splits delimited text, with any line ends, into rows. A copy goes on from the same place.
class TableRows {
 public:
  // With '\n' as the delimiter, each row is one field.
  TableRows(std::string_view text, char delimiter) : unread_(text), delimiter_(delimiter) {}

  // Reads the next row that is not blank, if there is one.
  bool next(TableRow& row);

 private:
  std::string next_field(TableRow& row);
  void skip_spaces();
  bool is_at_field_end() const;

  std::string_view unread_;
  char delimiter_;
  int64_t line_ = 1;
};

}  // namespace retort
