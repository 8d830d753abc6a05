#pragma once

#include "core/table.h"
#include "train/divergence_guard.h"
#include "train/experiment.h"

namespace retort {

// What a run made of a model, or of its moving average. Each score is one metric.
struct ModelSummary {
  std::string name;
  bool is_trained = false;
  bool is_redesigned = false;
  bool has_diverged = false;
  int64_t parameters = 0;
  int64_t flops = 0;
  // That `last` was scored on.
  std::string dataset = {};
  std::optional<Named<double>> last = std::nullopt;
  std::optional<Named<double>> best = std::nullopt;
  std::optional<Named<double>> test = std::nullopt;
};

// Each model's size and cost, and its last, best and test scores among `records`.
std::vector<ModelSummary> summarize(const Experiment& experiment, const std::vector<ScoreRecord>& records,
                                    const DivergedModels& diverged);

// The closing table.
std::string summary_table(const std::vector<ModelSummary>& models);

// Its parts, for other tables. A cell with nothing to show is "-".
TableRow summary_heading();
TableRow summary_row(const ModelSummary& model);
// The first `text_columns` are set left, and stay even if they show nothing.
std::string format_without_empty_columns(std::vector<TableRow> rows, size_t text_columns);

}  // namespace retort
