#include "core/log.h"
#include "tools/cli/commands.h"
#include "tools/cli/shared_options.h"
#include "train/export.h"

namespace retort::cli {
namespace {

int export_run(const Arguments& arguments) {
  const ExportRequest request{arguments.required("run"), choice_from(arguments), arguments.required("to"),
                              arguments.all("set"), arguments.has("overwrite")};
  for (const ScoreRecord& record : export_model(request)) {
    fmt::print("{}\n", record.describe());
  }
  log_info("the export is in '{}'", request.to.string());
  return 0;
}

}  // namespace

Command export_command() {
  return {"export", "Write one model of a run into a folder that stands alone.",
          with_choice_options({{"run", "DIR", "a run or a checkpoint"},
                               {"to", "DIR", "the folder to write"},
                               {"overwrite", "", "replaces an export that is there", Option::Kind::kSwitch}}),
          export_run};
}

}  // namespace retort::cli
