#include "train/run_folder.h"

#include <fcntl.h>

#include <fstream>
#include <iterator>

#include "core/folders.h"
#include "core/log.h"
#include "metrics/metrics_log.h"
#include "train/fork.h"
#include "weights/final_weights.h"

namespace retort {
namespace {

ResumePoint open_verified(const fs::path& folder) {
  const Checkpoint checkpoint(folder);
  checkpoint.config();
  checkpoint.inputs();
  return {checkpoint, checkpoint.state()};
}

bool holds_anything(const fs::path& path) {
  return fs::is_directory(path) ? std::ranges::any_of(fs::directory_iterator(path),
                                                      [](const fs::directory_entry& entry) {
                                                        return entry.path().extension() != ".partial";
                                                      })
                                : fs::exists(path);
}

void set_aside(const fs::path& checkpoint) {
  fs::path name = checkpoint;
  do {
    name += ".damaged";
  } while (fs::exists(name));
  rename_durably(checkpoint, name);
}

}  // namespace

std::optional<ResumePoint> find_resume_point(const fs::path& folder) {
  if (is_checkpoint(folder)) {
    return open_verified(folder);
  }
  const std::vector<fs::path> candidates = checkpoint_folders(RunLayout{folder}.checkpoints());
  for (const fs::path& candidate : candidates | std::views::reverse) {
    try {
      return open_verified(candidate);
    } catch (const Damage& damage) {
      log_warning(damage.what());
    }
  }
  return std::nullopt;
}

RunFolder::RunFolder(fs::path folder) : run_{std::move(folder)} {
  if ((fs::exists(run_.folder) && !fs::is_directory(run_.folder)) || is_checkpoint(run_.folder)) {
    throw Mistake(fmt::format("the output '{}' is a file or a checkpoint, and no place for a run",
                              run_.folder.string()));
  }
  if (fs::exists(run_.lock()) || fs::exists(run_.checkpoints())) {
    lock();
  }
}

void RunFolder::lock() {
  if (!lock_.emplace(run_.lock(), O_RDWR | O_CREAT).lock(/*wait=*/false)) {
    throw Mistake(fmt::format("another run is using '{}'", run_.folder.string()),
                  "wait for it, or use another --output");
  }
}

void RunFolder::require_unused() const {
  for (const fs::path& output : run_.outputs()) {
    if (holds_anything(output)) {
      throw Mistake(
          fmt::format("'{}' is in the way, and there is no sound checkpoint beside it to resume from",
                      output.string()),
          "use another --output, or --overwrite to replace it");
    }
  }
}

void RunFolder::claim() {
  try {
    make_folder(run_.folder);
  } catch (const Failure& failure) {
    throw Mistake(failure.what());
  }
  if (!lock_) {
    lock();
  }
}

void RunFolder::begin(bool overwrite) {
  claim();
  if (!overwrite) {
    require_unused();
  }
  fs::remove(run_.summary());
  FinalWeights(run_).remove_all();
  for (const auto& paths : {run_.files(), checkpoint_folders(run_.checkpoints())}) {
    std::ranges::for_each(paths, remove_atomically);
  }
  discard_history(run_);
}

bool RunFolder::was_overwritten_by(const LaunchMarks& launch) const {
  std::ifstream file(run_.overwriter());
  return std::any_of(std::istream_iterator<int64_t>(file), {},
                     [&](int64_t mark) { return launch.conclusive.contains(mark); });
}

void RunFolder::note_overwriter(const LaunchMarks& launch) const {
  if (!launch.all.empty()) {
    write_file_atomically(run_.overwriter(), fmt::format("{}\n", fmt::join(launch.all, "\n")));
  }
}

void RunFolder::rewind(int64_t step) const {
  fs::remove(run_.summary());
  adopt_history(run_);
  for (const fs::path& folder : {run_.folder, run_.checkpoints(), run_.weights()}) {
    remove_leftovers(folder);
  }
  const std::vector<fs::path> folders = checkpoint_folders(run_.checkpoints());
  const auto resumed = std::ranges::find(folders, run_.checkpoints() / checkpoint_name(step));
  std::for_each(resumed == folders.end() ? resumed : resumed + 1, folders.end(), set_aside);
  write_file_atomically(run_.metrics(), metrics_until(run_.metrics(), step));
}

}  // namespace retort
