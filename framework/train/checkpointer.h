#pragma once

#include <future>

#include "train/experiment_config.h"
#include "weights/checkpoint.h"
#include "weights/run_layout.h"
#include "weights/scores_table.h"

namespace retort {

// Writes and prunes a run's checkpoints while training goes on.
class Checkpointer {
 public:
  Checkpointer(RunLayout run, CheckpointConfig config);

  // Takes up a run at this checkpoint, which is its newest.
  void continue_from(const CheckpointInfo& info);

  // Waits for the checkpoint before, and starts on this one. The Failure of a write is thrown by the next
  // call.
  void save(Snapshot snapshot);
  void throw_if_failed();
  void wait();

 private:
  void write(const Snapshot& snapshot);
  void prune();

  RunLayout run_;
  CheckpointConfig config_;
  ScoresTable scores_;
  std::vector<Checkpoint> kept_;
  // Last, so that it is waited for while the rest still exists.
  std::future<void> writing_;
};

}  // namespace retort
