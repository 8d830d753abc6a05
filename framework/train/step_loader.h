#pragma once

#include "train/stage.h"

namespace retort {

// What a process runs through the graph at once.
struct Pass {
  Batch batch;
  // Among the step's passes on all the processes.
  int64_t number = 0;
  bool is_filler = false;
  // Running statistics follow only the first of a process's parts, as they would with a process for each.
  bool moves_statistics = true;
};

// A process's part of one optimizer step. It has at least one pass for each of the step's batches.
struct StepData {
  std::vector<Pass> passes;
  // On all the processes.
  int64_t samples = 0;
};

class StepLoader {
 public:
  StepLoader(const Stage& stage, RandomKey key)
      : stage_(stage), loader_(stage.data.dataset, stage.data.loading, key) {}

  // What is left to run on its batches.
  const Graph& graph() const { return stage_.roles.graph; }

  // For the step that follows `steps_done` others of the stage.
  StepData take(int64_t steps_done);
  // Loads that step now, if the stage has it.
  void prepare(int64_t steps_done);

 private:
  StepData load(int64_t steps_done);
  void add_passes(const Batch& share, int64_t global_size, int64_t first_number, StepData& step) const;

  const Stage& stage_;
  Loader loader_;
  std::map<int64_t, StepData> prepared_;
};

}  // namespace retort
