#pragma once

#include <unordered_set>

#include "distributed/process_group.h"

namespace retort {

// Sums gradients over a group, a bucket at a time, while the backward pass goes on.
class GradientReducer {
 public:
  // `tensors` take gradients, and come in the order of the forward pass. They travel as `wire_type`.
  // With `use_varies`, the passes and processes of a step need not all reach the same ones.
  GradientReducer(ProcessGroup group, const std::vector<at::Tensor>& tensors, c10::ScalarType wire_type,
                  bool use_varies = false);
  ~GradientReducer();
  GradientReducer(const GradientReducer&) = delete;
  GradientReducer& operator=(const GradientReducer&) = delete;

  // Runs the step's last backward pass, and leaves the sums as the gradients. A tensor that no pass reached
  // has none.
  void reduce_during(const std::function<void()>& backward);

 private:
  struct Slot {
    at::Tensor tensor;
    // Its part of the bucket, laid out as the tensor is.
    at::Tensor view = {};
    unsigned hook = 0;
    bool is_filled = false;
  };
  struct Bucket {
    std::vector<Slot> slots;
    at::Tensor values = {};
    // On a GPU, those that have filled its slots.
    std::unordered_set<c10::Stream> streams = {};
    ProcessGroup::Wait wait = {};
  };

  void prepare(Bucket& bucket, c10::ScalarType wire_type);
  void receive(Bucket& bucket, Slot& slot, const at::Tensor& gradient);
  void send_next();
  void agree_on_use();

  ProcessGroup group_;
  bool use_varies_;
  // Every process sends them in this order, whichever fills first.
  std::vector<Bucket> buckets_;
  size_t sent_ = 0;
  bool is_last_pass_ = false;
};

}  // namespace retort
