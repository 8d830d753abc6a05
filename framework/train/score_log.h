#pragma once

#include <optional>

#include "metrics/metrics_log.h"
#include "weights/run_layout.h"

namespace retort {

// Logs a score, and adds it to the run's records, if this process keeps them.
void record_score(const std::optional<RunLayout>& run, const ScoreRecord& record);

}  // namespace retort
