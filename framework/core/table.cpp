#include "core/table.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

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

}  // namespace retort
