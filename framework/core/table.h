#pragma once

#include <string>
#include <vector>

namespace retort {

using TableRow = std::vector<std::string>;

// Lines of aligned columns, each ending in a newline. `alignment` has 'l' or 'r' for each column.
std::string format_table(const std::vector<TableRow>& rows, const std::string& alignment);

}  // namespace retort
