#pragma once

#include "metrics/metrics_log.h"
#include "weights/checkpoint_choice.h"

namespace retort {

struct ExportRequest {
  fs::path run;
  WeightsChoice choice;
  fs::path to;
  std::vector<std::string> overrides = {};
  bool overwrite = false;
};

// Writes one model of a run into a folder that stands alone. Returns its fresh scores on the run's validation
// and test data.
std::vector<ScoreRecord> export_model(const ExportRequest& request);

}  // namespace retort
