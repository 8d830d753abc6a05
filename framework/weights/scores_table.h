#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/files.h"
#include "weights/checkpoint_info.h"

namespace retort {

// A run's scores.tsv: a row for every checkpoint that it ever wrote, with a column for each model's metrics.
class ScoresTable {
 public:
  using Row = std::map<std::string, std::string>;

  // Reads the file, if there is one.
  explicit ScoresTable(fs::path file);

  // Adds the checkpoint's row, in place of any from its step onwards.
  void record(const CheckpointInfo& info);

  const std::vector<Row>& rows() const { return rows_; }

 private:
  std::string line_of(Row row) const;

  fs::path file_;
  std::vector<std::string> columns_{"step", "stage", "epoch", "time", "checkpoint"};
  std::vector<Row> rows_;
  bool file_is_current_ = false;
};

}  // namespace retort
