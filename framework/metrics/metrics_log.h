#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/files.h"
#include "weights/checkpoint_info.h"

namespace retort {

using NamedNumbers = std::vector<std::pair<std::string, double>>;

// A point in a run. Steps count from the run's start, and epochs from 1 in each stage.
struct Moment {
  std::string stage;
  int64_t epoch = 0;
  int64_t step = 0;
};

// The mean of the steps since the record before.
struct TrainRecord {
  Moment moment;
  double loss = 0;
  NamedNumbers losses;
  NamedNumbers rates;
  double samples_per_second = 0;
};

struct ScoreRecord {
  // "validate"; "baseline" for a frozen model before its stage; "test" or "final" at the end of the run.
  std::string event;
  Moment moment;
  std::string dataset;
  Score score;

  // Such as "student on val (5000 samples): top1 91.20  loss 0.2511".
  std::string describe() const;
};

// One line of JSON, in which a number that is not finite is null.
std::string to_json(const TrainRecord& record);
std::string to_json(const ScoreRecord& record, const NamedNumbers& by_class = {});

// The lines of a metrics.jsonl that were written before the checkpoint of `step`.
std::string metrics_until(const fs::path& file, int64_t step);

std::vector<ScoreRecord> read_score_records(const fs::path& file);

}  // namespace retort
