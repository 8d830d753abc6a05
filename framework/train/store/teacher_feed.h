#pragma once

#include <deque>

#include "train/store/teacher_runner.h"

namespace retort {

// One batch's outputs of a teacher, as they come in.
struct TeacherOrder {
  at::Tensor rows;
  int64_t missing = 0;
  int64_t hits = 0;
};

// Gives batches a teacher's outputs. A sample's key is a hash of the very bytes that the teacher would read,
// so it covers the data and the augmentation that was drawn. Misses of several batches are computed together.
class TeacherFeed {
 public:
  // All of the stage's processes must make theirs at the same point.
  TeacherFeed(const TeacherPart& part, const Stage& stage);
  ~TeacherFeed();
  TeacherFeed(const TeacherFeed&) = delete;
  TeacherFeed& operator=(const TeacherFeed&) = delete;

  // Fills in what is stored, and queues the rest.
  std::shared_ptr<TeacherOrder> order(const Batch& batch);
  bool has_a_full_batch() { return std::ssize(misses_) >= runner_.fixed_batch_size(); }
  // Runs the teacher once, on the oldest misses.
  void compute_batch();
  void deliver(const TeacherOrder& order, Batch& batch);

  // Logs the hit rate since the last report, if there is a store.
  void report(int64_t epoch);
  // Empty while the store takes new rows.
  std::string why_closed() const { return table_ != nullptr ? table_->why_closed() : why_unopened_; }

 private:
  struct Miss {
    WideHash key;
    // The input is this row of that matrix.
    at::Tensor inputs;
    int64_t row;
    std::vector<std::pair<std::shared_ptr<TeacherOrder>, int64_t>> readers;
  };

  void look_up(const at::Tensor& inputs, int64_t row, const std::shared_ptr<TeacherOrder>& order);
  void store(std::span<const WideHash> keys, std::string_view rows);

  const TeacherPart& part_;
  const Stage& stage_;
  TeacherRunner runner_;
  std::unique_ptr<RowTable> on_disk_;
  RowTable* table_ = nullptr;
  std::string why_unopened_;
  // For a teacher whose rows depend on their place in the batch, and that no other run is to reuse.
  bool runs_on_each_batch_ = false;
  std::deque<Miss> misses_;
  std::map<WideHash, Miss*> queued_;
  int64_t hits_ = 0;
  int64_t delivered_ = 0;
};

}  // namespace retort
