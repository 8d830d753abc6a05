#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/transfer.h"
#include "optim/optimizer_plan.h"
#include "optim/rate_schedule.h"
#include "optim/update_batch.h"

namespace retort {

// Tensors that are updated with the same settings and schedule, and their state.
class ParameterGroup {
 public:
  ParameterGroup(std::shared_ptr<const Optimizer> optimizer, const GroupAssignment& assignment,
                 int64_t processes);

  // Follows the group's scheduler, or else its optimizer's, or else the stage's.
  void start_schedule(const std::shared_ptr<Scheduler>& stage_scheduler, Horizon horizon);

  void send_rate(c10::Device gpu);
  // The fused kernels take the momentum from the host, so a captured one could not cycle.
  bool can_be_captured() const { return settings_.rule->can_be_captured() && !schedule_.momentum(); }

  // Moves the gradients out of the tensors, and adds them to `gradients`, where they may be rescaled in
  // place. So may their `parts`.
  void take_gradients(std::vector<at::Tensor>& gradients, std::vector<at::Tensor>& parts);
  void apply_gradients(const at::Tensor& skips);
  // Drops the gradients, and any state that a skipped update created.
  void end_step(bool was_skipped);

  const std::string& name() const { return name_; }
  const Optimizer& optimizer() const { return *optimizer_; }
  const std::vector<OptimizedTensor>& tensors() const { return tensors_; }
  std::vector<OptimizedTensor>& tensors() { return tensors_; }
  const UpdateRule& rule() const { return *settings_.rule; }
  RateSchedule& schedule() { return schedule_; }
  const RateSchedule& schedule() const { return schedule_; }
  std::string describe() const;

  void save(NamedTensors& state) const;
  void restore(const NamedTensors& state);

 private:
  std::shared_ptr<const Optimizer> optimizer_;
  std::string name_;
  GroupSettings settings_;
  double rate_multiplier_;
  std::vector<OptimizedTensor> tensors_;
  RateSchedule schedule_;
  std::optional<DeviceNumber> device_rate_;
};

}  // namespace retort
