#include "train/fork.h"

#include "core/folders.h"
#include "metrics/metrics_log.h"
#include "weights/run_weights.h"

namespace retort {
namespace {

RunLayout staging_of(const RunLayout& run) { return {run.folder / ".history"}; }

// The run that a checkpoint is still a part of.
std::optional<RunLayout> run_of(const Checkpoint& checkpoint) {
  const fs::path folder = fs::canonical(checkpoint.folder());
  const RunLayout run{folder.parent_path().parent_path()};
  return folder == run.checkpoints() / checkpoint_name(checkpoint.info().step) ? std::optional(run)
                                                                               : std::nullopt;
}

}  // namespace

void stage_history(const Checkpoint& source, const RunLayout& run) {
  write_folder_atomically(staging_of(run).folder, [&](const fs::path& folder) {
    const RunLayout staging{folder};
    write_file_atomically(staging.origin(), fmt::format("{}\n{}\n", fs::canonical(source.folder()).string(),
                                                        source.identity()));
    const std::optional<RunLayout> origin = run_of(source);
    if (!origin) {
      return;
    }
    write_file_atomically(staging.metrics(), metrics_until(origin->metrics(), source.info().step));
    write_file_atomically(staging.scores(), fs::exists(origin->scores()) ? read_file(origin->scores()) : "");
    make_folder(staging.checkpoints());
    for (const Checkpoint& earlier : list_checkpoints(origin->checkpoints())) {
      if (earlier.info().step < source.info().step) {
        fs::copy(earlier.folder(), staging.checkpoints() / earlier.folder().filename());
      }
    }
  });
}

void adopt_history(const RunLayout& run) {
  const RunLayout staging = staging_of(run);
  for (const fs::path& earlier : checkpoint_folders(staging.checkpoints())) {
    move_folder(earlier, run.checkpoints() / earlier.filename());
  }
  for (const fs::path& file : {staging.metrics(), staging.scores(), staging.origin()}) {
    if (fs::exists(file)) {
      rename_durably(file, run.folder / file.filename());
    }
  }
  discard_history(run);
}

void discard_history(const RunLayout& run) { remove_atomically(staging_of(run).folder); }

void require_origin(const RunLayout& run, const Checkpoint& newest, const fs::path& source) {
  const fs::path record = fs::exists(run.origin()) ? run.origin() : staging_of(run).origin();
  const std::string origin = fs::exists(record) ? read_file(record) : "";
  bool is_meant = !origin.empty();  // A fork does not need its source any more.
  if (fs::exists(source)) {
    const std::vector<Checkpoint> candidates = checkpoints_in(source);
    const auto is_origin = [&](const Checkpoint& each) { return origin.contains(each.identity()); };
    is_meant = fs::equivalent(source, run.folder) || fs::equivalent(source, newest.folder()) ||
               std::ranges::any_of(candidates, is_origin) ||
               origin.starts_with((fs::canonical(source) / "").string());
  }
  if (!is_meant) {
    throw Mistake(fmt::format("'{}' already holds a run that was not forked from '{}'", run.folder.string(),
                              source.string()),
                  "a fork needs a new --output; without --resume-from, this run is resumed");
  }
}

}  // namespace retort
