#include "data/formats/table_file.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "core/text.h"
#include "data/formats/unicode.h"

namespace retort {
namespace {

// The first is for a table of one column.
constexpr std::string_view kTableDelimiters = "\n\t,;|";
constexpr size_t kMostTitleRows = 20;

// One way to read a table.
struct TableStart {
  std::vector<TableRow> titles;
  TableRow row;
  // From `row` on.
  TableRows rows;

  auto rank() const { return std::pair(row.line, -static_cast<int64_t>(row.width)); }
};

std::optional<TableStart> find_table_start(TableRows rows, const TableFile::RowTest& passes) {
  TableStart start{{}, {}, rows};
  while (start.titles.size() <= kMostTitleRows && rows.next(start.row)) {
    if (passes(start.row)) {
      return start;
    }
    start.titles.push_back(start.row);
    start.rows = rows;
  }
  return std::nullopt;
}

auto is_column_named(std::string_view name) {
  return [wanted = lower_case(name)](const std::string& field) { return lower_case(field) == wanted; };
}

}  // namespace

TableFile::TableFile(fs::path path, std::string_view key_column, const RowTest& looks_like_data,
                     const std::string& hint)
    : path_(std::move(path)), text_(read_text_file(path_)), rows_(text_, '\n') {
  has_header_ = start_at(
      [&](const TableRow& row) { return std::ranges::any_of(row.fields, is_column_named(key_column)); });
  if (has_header_) {
    rows_.next(first_row_);
    return;
  }
  const std::string problem =
      fmt::format("this is neither a header with the column '{}' nor data", key_column);
  if (!start_at(looks_like_data)) {
    throw rows_.next(first_row_) ? mistake_at(first_row_, problem, hint)
                                 : Mistake(fmt::format("'{}' is empty", path_.string()));
  }
  for (const TableRow& title : titles_) {
    if (title.fields.size() >= first_row_.fields.size()) {
      throw mistake_at(title, problem, hint);
    }
  }
}

bool TableFile::start_at(const RowTest& passes) {
  std::vector<TableStart> starts;
  for (const char delimiter : kTableDelimiters) {
    if (std::optional<TableStart> start = find_table_start({text_, delimiter}, passes)) {
      starts.push_back(std::move(*start));
    }
  }
  if (starts.empty()) {
    return false;
  }
  std::ranges::stable_sort(starts, {}, &TableStart::rank);
  const TableStart& best = starts.front();
  if (starts.size() > 1 && best.row.width > 1 && starts[1].rank() == best.rank()) {
    throw mistake_at(best.row, "two kinds of delimiter could divide this row", "put its fields in quotes");
  }
  titles_ = best.titles;
  first_row_ = best.row;
  rows_ = best.rows;
  return true;
}

std::optional<size_t> TableFile::column(std::string_view name) const {
  const std::vector<std::string>& names = first_row_.fields;
  const auto found = std::ranges::find_if(names, is_column_named(name));
  if (!has_header_ || found == names.end()) {
    return std::nullopt;
  }
  if (std::ranges::count_if(names, is_column_named(name)) > 1) {
    throw mistake_at(first_row_, fmt::format("more than one column is named '{}'", name));
  }
  return found - names.begin();
}

bool TableFile::next(TableRow& row) {
  while (rows_.next(row)) {
    if (row.is_unclosed) {
      throw mistake_at(row, "a quote is opened and never closed");
    }
    if (row.fields.size() > first_row_.width) {
      throw mistake_at(row,
                       fmt::format("this row has {} fields, but line {} has {}", row.fields.size(),
                                   first_row_.line, first_row_.width),
                       "put a field that holds the delimiter in quotes");
    }
    // Tables that were joined repeat their header.
    if (!has_header_ || row.fields != first_row_.fields) {
      return true;
    }
  }
  return false;
}

Mistake TableFile::mistake_at(const TableRow& row, const std::string& message,
                              const std::string& hint) const {
  return Mistake(fmt::format("{}:{}: {}", path_.string(), row.line, message), hint);
}

}  // namespace retort
