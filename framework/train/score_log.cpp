#include "train/score_log.h"

#include "core/log.h"

namespace retort {

void record_score(const std::optional<RunLayout>& run, const ScoreRecord& record) {
  const Moment& moment = record.moment;
  const std::string when = record.event == "validate"
                               ? fmt::format("{}  epoch {}  step {}", moment.stage, moment.epoch, moment.step)
                               : record.event;
  (std::isfinite(record.score.value("loss").value_or(0)) ? log_line
                                                         : log_warning)(when + "  " + record.describe());
  if (run) {
    append_to_file(run->metrics(), to_json(record));
  }
}

}  // namespace retort
