#pragma once

#include "train/store/teacher_feed.h"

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

// Loads a stage's steps, with the outputs of the teachers that run ahead among their batches' entries.
class StepLoader {
 public:
  explicit StepLoader(const Stage& stage)
      : stage_(stage), loader_(stage.data.dataset, stage.data.loading, stage.key.child("data")) {}

  // What is left to run on its batches.
  const Graph& graph() const { return stage_.teachers.rest; }

  // For the step that follows `steps_done` others of the stage. After the first, steps come in order.
  StepData take(int64_t steps_done);
  // Loads that step now, if the stage has it.
  void prepare(int64_t steps_done);

  // Empty while the teacher store takes new rows.
  std::string why_store_is_closed() const;

 private:
  struct Order {
    TeacherFeed* feed;
    size_t pass;
    std::shared_ptr<TeacherOrder> outputs;
  };
  struct Upcoming {
    StepData data;
    std::vector<Order> orders = {};
    size_t bytes = 0;
  };

  void start_at(int64_t steps_done);
  bool may_look_further() const;
  void load_next();
  void complete(const Order& order);
  StepData load(int64_t steps_done);
  void add_passes(const Batch& share, int64_t global_size, int64_t first_number, StepData& step) const;

  const Stage& stage_;
  Loader loader_;
  std::deque<TeacherFeed> feeds_;
  // The steps from `next_` on, which is -1 before the first.
  std::deque<Upcoming> upcoming_;
  int64_t next_ = -1;
};

}  // namespace retort
