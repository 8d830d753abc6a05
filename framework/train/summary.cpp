#include "train/summary.h"

namespace retort {
namespace {

struct Standing {
  std::optional<ScoreRecord> last;
  std::optional<ScoreRecord> best;
  std::optional<ScoreRecord> test;
};

// `ranking` is the scorer of the model's last training, if that was validated.
Standing standing_of(const std::string& name, const Stage& stage, const Scorer* ranking,
                     std::vector<ScoreRecord> records) {
  Standing standing;
  std::erase_if(records, [&](const ScoreRecord& record) { return record.score.model != name; });
  for (ScoreRecord& record : records) {
    record.score.ranked_by = record.score.value("top1") ? "top1" : "loss";
    if (record.event == "validate" && record.moment.stage == stage.name && ranking != nullptr) {
      record.score.ranked_by = ranking->ranked_by();
      standing.best =
          standing.best && standing.best->score.merit() >= record.score.merit() ? standing.best : record;
    }
    (record.event == "test" ? standing.test : standing.last) = record;
  }
  return standing;
}

std::optional<Named<double>> metric_of(const std::optional<ScoreRecord>& record, bool shows_ranking) {
  if (!record) {
    return std::nullopt;
  }
  const Score& score = record->score;
  const std::string metric = shows_ranking || !score.value("top1") ? score.ranked_by : "top1";
  return Named<double>{metric, score.value(metric).value_or(NAN), {}};
}

std::string cell_of(const std::optional<Named<double>>& metric) {
  return metric ? Score{{}, 0, {*metric}}.describe() : "-";
}

}  // namespace

std::vector<ModelSummary> summarize(const Experiment& experiment, const std::vector<ScoreRecord>& records,
                                    const DivergedModels& diverged) {
  std::vector<ModelSummary> models;
  for (const Outcome& outcome : experiment.outcomes) {
    const std::string& model = outcome.model->name;
    const Stage& stage = experiment.stages[outcome.stage];
    const auto scorer = std::ranges::find(stage.validation.scorers, model, &Scorer::model);
    std::vector<std::string> names{model};
    if (outcome.is_trained && experiment.config.ema) {
      names.push_back(ema_name(model));
    }
    for (const std::string& name : names) {
      Standing standing =
          standing_of(name, stage, scorer != stage.validation.scorers.end() ? &*scorer : nullptr, records);
      if (!outcome.is_scored && !standing.best && !outcome.final_validation) {
        standing.last.reset();  // The model has changed since.
      }
      if (outcome.final_validation) {
        standing.best.reset();  // That was not of the result.
      }
      if (diverged.contains(model)) {
        standing = {};
      }
      models.push_back({name, outcome.is_trained, !outcome.redesign.sequential.empty(),
                        diverged.contains(model), outcome.parameters, outcome.flops,
                        standing.last ? standing.last->dataset : "", metric_of(standing.last, false),
                        metric_of(standing.best, true), metric_of(standing.test, false)});
    }
  }
  return models;
}

std::string summary_table(const std::vector<ModelSummary>& models) {
  std::vector<TableRow> rows{summary_heading()};
  std::ranges::transform(models, std::back_inserter(rows), summary_row);
  return format_without_empty_columns(std::move(rows), 1);
}

TableRow summary_heading() { return {"model", "parameters", "FLOPs", "scored on", "last", "best", "test"}; }

TableRow summary_row(const ModelSummary& model) {
  // A compiled package shows neither count.
  const auto count = [](int64_t number) { return number > 0 ? format_count(number) : "-"; };
  return {model.name + (model.is_redesigned ? " (redesigned)" : ""),
          count(model.parameters),
          count(model.flops),
          model.dataset.empty() ? "-" : model.dataset,
          model.has_diverged ? "diverged" : cell_of(model.last),
          cell_of(model.best),
          cell_of(model.test)};
}

std::string format_without_empty_columns(std::vector<TableRow> rows, size_t text_columns) {
  for (size_t column = rows.front().size(); column-- > text_columns;) {
    if (std::all_of(rows.begin() + 1, rows.end(), [&](const TableRow& row) { return row[column] == "-"; })) {
      for (TableRow& row : rows) {
        row.erase(row.begin() + static_cast<ptrdiff_t>(column));
      }
    }
  }
  return format_table(rows,
                      std::string(text_columns, 'l') + std::string(rows.front().size() - text_columns, 'r'));
}

}  // namespace retort
