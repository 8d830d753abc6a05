#include "data/formats/table_rows.h"

#include <algorithm>

namespace retort {

bool TableRows::next(TableRow& row) {
  row.fields.clear();
  while (row.fields.empty() && !unread_.empty()) {
    row.line = line_;
    row.is_unclosed = false;
    row.fields.push_back(next_field(row));
    while (delimiter_ != '\n' && unread_.starts_with(delimiter_)) {
      unread_.remove_prefix(1);
      row.fields.push_back(next_field(row));
    }
    unread_.remove_prefix(std::min<size_t>(unread_.starts_with("\r\n") ? 2 : 1, unread_.size()));
    ++line_;
    row.width = row.fields.size();
    while (!row.fields.empty() && row.fields.back().empty()) {
      row.fields.pop_back();
    }
  }
  return !row.fields.empty();
}

// A field that only starts with a quotation, such as `"no" he said`, is taken as it stands.
std::string TableRows::next_field(TableRow& row) {
  skip_spaces();
  const std::string_view start = unread_;
  if (start.starts_with('"')) {
    std::string field;
    size_t close = 0;
    while (unread_.starts_with('"') && (close = unread_.find('"', 1)) != std::string_view::npos) {
      field += unread_.substr(0, close);  // Of two quotes in a row, this keeps the second.
      unread_.remove_prefix(close + 1);
    }
    row.is_unclosed = row.is_unclosed || close == std::string_view::npos;
    skip_spaces();
    if (close != std::string_view::npos && is_at_field_end()) {
      line_ += std::ranges::count(field, '\n');
      return field.substr(1);
    }
    unread_ = start;
  }
  while (!is_at_field_end()) {
    unread_.remove_prefix(1);
  }
  const std::string_view field = start.substr(0, start.size() - unread_.size());
  return std::string(field.substr(0, field.find_last_not_of(" \t") + 1));
}

void TableRows::skip_spaces() {
  while (!is_at_field_end() && (unread_.front() == ' ' || unread_.front() == '\t')) {
    unread_.remove_prefix(1);
  }
}

bool TableRows::is_at_field_end() const {
  return unread_.empty() || unread_.front() == delimiter_ || unread_.front() == '\n' ||
         unread_.front() == '\r';
}

}  // namespace retort
