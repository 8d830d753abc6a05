#pragma once

#include "runtime/gpu_graph.h"
#include "train/step_loader.h"

namespace retort {

// Captures a step as a graph, and replays that for each later step of the same shape. A small model's step is
// otherwise bound by the host, which starts hundreds of kernels that take microseconds each.
class StepCapture {
 public:
  // It must start the same kernels every time, and read all that changes from the device.
  using Work = std::function<Tensors(const std::vector<Pass>&)>;

  explicit StepCapture(const Stage& stage) : stage_(stage) {}

  // Before the first step, and whenever the work changes.
  void start_afresh();

  // Whether `capture` should come now. All processes get the same answer, as NCCL needs.
  bool is_due(const StepData& data);
  void capture(const StepData& data, const Work& work, const std::vector<at::Generator>& generators);

  bool fits(const StepData& data) const { return !outputs_.empty() && is_full(data); }
  // What `work` returned, with this step's values.
  const Tensors& replay(const StepData& data) const;

  // After each step. Those whose update was applied have made state and timed cuDNN, which a graph cannot.
  void count(const StepData& data, bool was_applied) { rehearsals_ += was_applied && is_full(data) ? 1 : 0; }

 private:
  bool is_full(const StepData& data) const;

  const Stage& stage_;
  int64_t rehearsals_ = 0;
  // Null if steps are not to be captured.
  std::unique_ptr<GpuGraph> graph_;
  std::vector<Pass> inputs_;
  Tensors outputs_;
};

}  // namespace retort
