#pragma once

#include "tests/distributed/launching.h"
#include "tests/train/in_process.h"
#include "weights/checkpoint.h"

namespace retort::testing {

// Lends its functions to tests whose other runs stay in this process.
struct Ranks : Launching {
  using Launching::expect_close_runs;
  using Launching::launch;
};

// Copies a run as a crash just after the checkpoint of `step` would have left it.
inline void copy_as_of(int64_t step, const fs::path& run, const fs::path& copy) {
  fs::remove_all(copy);
  fs::copy(run, copy, fs::copy_options::recursive);
  fs::remove_all(copy / "summary.txt");
  fs::remove_all(copy / "weights");
  for (const Checkpoint& checkpoint : list_checkpoints(copy / "checkpoints")) {
    if (checkpoint.info().step > step) {
      fs::remove_all(checkpoint.folder());
    }
  }
}

}  // namespace retort::testing
