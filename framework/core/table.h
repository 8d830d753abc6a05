#pragma once

#include <string>
#include <vector>

namespace retort {

using TableRow = std::vector<std::string>;

// Lines of aligned columns, each ending in a newline. `alignment` has 'l' or 'r' for each column.
std::string format_table(const std::vector<TableRow>& rows, const std::string& alignment);

// With tabs, line breaks and a terminal's other controls written as \xNN.
std::string escape_controls(const std::string& text);

// One line of tab-separated cells, which a spreadsheet shows as they are.
std::string tsv_line(const TableRow& row);

}  // namespace retort
