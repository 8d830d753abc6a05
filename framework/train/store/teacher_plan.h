#pragma once

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include "nn/graph.h"
#include "train/store/row_table.h"

namespace retort {

// A table in memory, which goes on through the stages that follow with the same teacher and data.
struct KeptTable {
  std::unique_ptr<RowTable> table;
  std::string last_stage;
};

// A frozen teacher, or other fixed part of a stage's graph, that runs ahead of the steps.
struct TeacherPart {
  std::vector<std::string> models;
  Graph graph;
  // All that decides its outputs, apart from the weights and inputs.
  std::string definition;
  // For each output, how many of its scores are kept; 0 for all.
  std::vector<int64_t> top_k;
  bool is_int8 = false;
  // Whether its weights are known before the run starts.
  bool is_as_loaded = true;

  // Where its outputs are stored: in one of these, or nowhere.
  fs::path folder = {};
  std::shared_ptr<KeptTable> memory = nullptr;
  int64_t max_bytes = 0;

  std::string name() const { return fmt::format("{}", fmt::join(models, " with ")); }
};

struct TeacherPlan {
  std::vector<TeacherPart> parts;
  // The stage's graph, reading the parts' outputs from the batch.
  Graph rest;
  std::vector<std::string> plan;
};

}  // namespace retort
