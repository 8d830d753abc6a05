#include "core/table.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "core/text.h"

namespace retort {

std::string format_table(const std::vector<TableRow>& rows, const std::string& alignment) {
  std::vector<size_t> widths(alignment.size());
  for (const TableRow& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      widths.at(column) = std::max(widths.at(column), row[column].size());
    }
  }
  std::string table;
  for (const TableRow& row : rows) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      line += alignment[column] == 'r' ? fmt::format("{:>{}}  ", row[column], widths[column])
                                       : fmt::format("{:<{}}  ", row[column], widths[column]);
    }
    table += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return table;
}

std::string escape_controls(const std::string& text) {
  std::string escaped;
  for (const unsigned char letter : text) {
    escaped += std::iscntrl(letter) != 0 ? fmt::format("\\x{:02x}", letter)
                                         : std::string(1, static_cast<char>(letter));
  }
  return escaped;
}

std::string tsv_line(const TableRow& row) {
  // A spreadsheet would run text that starts like a formula, and take a first quote for its own.
  const auto cell = [](const std::string& text) {
    return (text.find_first_of("=+-@\"") == 0 && !parse_number(text) ? "'" : "") + escape_controls(text);
  };
  return fmt::format("{}\n", fmt::join(row | std::views::transform(cell), "\t"));
}

}  // namespace retort
