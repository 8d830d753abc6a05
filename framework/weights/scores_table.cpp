#include "weights/scores_table.h"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include "core/dotted_names.h"
#include "core/text.h"
#include "weights/checkpoint.h"

namespace retort {

ScoresTable::ScoresTable(fs::path file) : file_(std::move(file)) {
  std::string text = fs::exists(file_) ? read_file(file_) : "";
  std::erase(text, '\r');
  const std::vector<std::string> lines = split(text, '\n');
  if (lines.size() < 2 || !lines.front().starts_with(fmt::format("{}", fmt::join(columns_, "\t")))) {
    return;
  }
  columns_ = split(lines.front(), '\t');
  // What follows the last newline is nothing, or a row that a crash cut short.
  for (size_t line = 1; line + 1 < lines.size(); ++line) {
    std::vector<std::string> cells = split(lines[line], '\t');
    cells.resize(columns_.size());
    Row& row = rows_.emplace_back();
    for (size_t column = 0; column < columns_.size(); ++column) {
      row[columns_[column]] = cells[column];
    }
  }
}

void ScoresTable::record(const CheckpointInfo& info) {
  Row row{{"step", std::to_string(info.step)},
          {"stage", info.stage},
          {"epoch", std::to_string(info.epoch)},
          {"time", info.time},
          {"checkpoint", checkpoint_name(info.step)}};
  for (const Score& score : info.scores) {
    for (const auto& [metric, value, where] : score.values) {
      const std::string column = join_path(score.model, metric);
      row[column] = fmt::to_string(value);
      if (!std::ranges::contains(columns_, column)) {
        columns_.push_back(column);
        file_is_current_ = false;
      }
    }
  }
  if (!file_is_current_) {
    std::erase_if(rows_, [&](const Row& old) {
      return parse_integer(old.at("step")).value_or(info.step) >= info.step;
    });
    std::string text = fmt::format("{}\n", fmt::join(columns_, "\t"));
    for (const Row& old : rows_) {
      text += line_of(old);
    }
    write_file_atomically(file_, text + line_of(row));
    file_is_current_ = true;
  } else {
    append_to_file(file_, line_of(row));
  }
  rows_.push_back(row);
}

std::string ScoresTable::line_of(Row row) const {
  std::vector<std::string> cells;
  cells.reserve(columns_.size());
  for (const std::string& column : columns_) {
    cells.push_back(row[column]);
  }
  return fmt::format("{}\n", fmt::join(cells, "\t"));
}

}  // namespace retort
