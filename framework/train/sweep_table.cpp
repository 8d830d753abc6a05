#include "train/sweep_table.h"

namespace retort {
namespace {

TableRow followed_by(TableRow row, const TableRow& more) {
  row.append_range(more);
  return row;
}

TableRow exact_cells(const ModelSummary& model) {
  const auto count = [&](int64_t number) { return model.name.empty() ? "" : std::to_string(number); };
  TableRow cells{model.name, model.has_diverged ? "diverged" : "finished", count(model.parameters),
                 count(model.flops), model.dataset};
  for (const auto& metric : {model.last, model.best, model.test}) {
    cells.push_back(metric ? metric->name : "");
    cells.push_back(metric ? fmt::to_string(metric->value) : "");
  }
  return cells;
}

}  // namespace

void SweepTable::add(const Variant& variant, const std::vector<ModelSummary>& models) {
  for (const ModelSummary& model : models | std::views::filter(&ModelSummary::is_trained)) {
    rows_.push_back({&variant, model});
  }
}

void SweepTable::add_diverged(const Variant& variant) {
  rows_.push_back({&variant, {.name = {}, .has_diverged = true}});
}

std::string SweepTable::text() const {
  std::vector<TableRow> rows{followed_by(sweep_.keys, summary_heading())};
  for (const auto& [variant, model] : rows_) {
    TableRow cells = summary_row(model);
    if (model.name.empty()) {
      std::ranges::replace_if(cells, [](const std::string& cell) { return cell != "diverged"; }, "-");
    }
    rows.push_back(followed_by(variant->values, cells));
  }
  return format_without_empty_columns(std::move(rows), sweep_.keys.size() + 1) + winner();
}

// Losses do not compare across variants, whose terms and weights may differ.
std::string SweepTable::winner() const {
  const auto top1 = [](const Row& row) {
    return row.model.best && row.model.best->name == "top1" ? row.model.best->value : -1;
  };
  const auto best = std::ranges::max_element(rows_, {}, top1);
  if (best == rows_.end() || top1(*best) < 0) {
    return {};
  }
  return fmt::format("\nbest by validation: {} in {}, with top1 {:.2f}\n", best->model.name,
                     best->variant->name, top1(*best));
}

std::string SweepTable::tsv() const {
  std::string text =
      tsv_line(followed_by(sweep_.keys, {"model", "status", "parameters", "flops", "scored_on", "last_metric",
                                         "last", "best_metric", "best", "test_metric", "test", "folder"}));
  for (const auto& [variant, model] : rows_) {
    text += tsv_line(followed_by(followed_by(variant->values, exact_cells(model)), {variant->name}));
  }
  return text;
}

}  // namespace retort
