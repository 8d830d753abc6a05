#include "train/summary.h"

#include "core/table.h"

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

std::string cell_of(const std::optional<ScoreRecord>& record, bool shows_ranking) {
  if (!record) {
    return "-";
  }
  const Score& score = record->score;
  const std::string metric = shows_ranking || !score.value("top1") ? score.ranked_by : "top1";
  return Score{{}, 0, {{metric, score.value(metric).value_or(NAN), {}}}}.describe();
}

void drop_empty_columns(std::vector<TableRow>& rows) {
  for (size_t column = rows.front().size(); column-- > 0;) {
    if (std::all_of(rows.begin() + 1, rows.end(), [&](const TableRow& row) { return row[column] == "-"; })) {
      for (TableRow& row : rows) {
        row.erase(row.begin() + static_cast<ptrdiff_t>(column));
      }
    }
  }
}

}  // namespace

std::string summary_table(const Experiment& experiment, const std::vector<ScoreRecord>& records) {
  std::vector<TableRow> rows{{"model", "parameters", "FLOPs", "scored on", "last", "best", "test"}};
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
      rows.push_back({name + (outcome.redesign.sequential.empty() ? "" : " (redesigned)"),
                      format_count(outcome.parameters), format_count(outcome.flops),
                      standing.last ? standing.last->dataset : "-", cell_of(standing.last, false),
                      cell_of(standing.best, true), cell_of(standing.test, false)});
    }
  }
  drop_empty_columns(rows);
  return format_table(rows, 'l' + std::string(rows.front().size() - 1, 'r'));
}

}  // namespace retort
