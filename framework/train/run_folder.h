#pragma once

#include "core/descriptor.h"
#include "distributed/launch_marks.h"
#include "weights/checkpoint.h"
#include "weights/run_layout.h"

namespace retort {

// A checkpoint whose every file has been verified.
struct ResumePoint {
  Checkpoint checkpoint;
  NamedTensors state;
};

// Opens a checkpoint's folder, or a run's newest sound checkpoint. Damaged ones are named in the log.
std::optional<ResumePoint> find_resume_point(const fs::path& folder);

// The folder that a run writes, held by one process at a time. Only `claim`, `begin` and `rewind` change it.
class RunFolder {
 public:
  // A folder that another run is using is a Mistake.
  explicit RunFolder(fs::path folder);

  const RunLayout& layout() const { return run_; }

  // Refuses a folder with files that a run would replace.
  void require_unused() const;

  // Makes the folder, and keeps other runs out of it.
  void claim();
  // Claims the folder. With `overwrite`, removes what an earlier run wrote there.
  void begin(bool overwrite);
  // A launcher repeats its command after a failure, which must not discard what was trained before that.
  bool was_overwritten_by(const LaunchMarks& launch) const;
  void note_overwriter(const LaunchMarks& launch) const;

  // Drops all that was written after the checkpoint of `step`.
  void rewind(int64_t step) const;

 private:
  void lock();

  RunLayout run_;
  std::optional<Descriptor> lock_;
};

}  // namespace retort
