#pragma once

#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "optim/optimizer_plan.h"
#include "optim/parameter_group.h"
#include "weights/named_tensors.h"

namespace retort {

// How many optimizers made their update in a step, and how many left it out.
struct Updates {
  int64_t applied = 0;
  int64_t skipped = 0;
};

// All the optimizers of a stage, with their groups, schedules and state.
class OptimizerSet {
 public:
  // Allocates no state, and tensors may still change device or memory format through `set_data`.
  explicit OptimizerSet(const OptimizerPlan& plan);

  // For a later stage with a scheduler of its own: the moments stay, and every schedule starts again from the
  // configured rate.
  // Returns whether any group follows the scheduler.
  bool reschedule(const std::shared_ptr<Scheduler>& stage_scheduler, Horizon horizon);

  auto groups() {
    return groups_ | std::views::transform([](const auto& group) -> ParameterGroup& { return *group; });
  }
  auto groups() const {
    return groups_ | std::views::transform([](const auto& group) -> const ParameterGroup& { return *group; });
  }
  std::vector<std::vector<at::Tensor>> tensors_by_optimizer() const;
  // The optimizers that train any of these tensors, to be stepped apart from the others. They keep one state
  // with this set.
  OptimizerSet part_for(const std::vector<TrainableTensor>& trainable) const;

  // Comes before each step on a GPU, outside any capture.
  void send_rates(c10::Device gpu);
  // Whether a captured `start_step` can stand in for later ones, once an update has made the state.
  bool can_be_captured() const;

  // Unscales, clips and applies the gradients, without waiting for the device. An optimizer whose gradients
  // are not all finite leaves its weights and state alone, and so do all if the flag `vetoed` is set.
  // Returns, for each optimizer that has gradients, whether it did so.
  at::Tensor start_step(std::optional<double> max_grad_norm, const at::Tensor& loss_scale = {},
                        const at::Tensor& vetoed = {});
  // Given those flags on the host, clears the gradients and advances the schedules.
  Updates finish_step(const at::Tensor& skips);
  void end_epoch();

  // Each validation's result, for `plateau`.
  void report(double loss, std::optional<double> top1);
  bool needs_validation() const;
  bool needs_top1() const;

  // The rate of the next step, by group.
  std::vector<std::pair<std::string, double>> rates() const;
  // A line for each group, each ending in a newline.
  std::string describe() const;

  // The moments are not copied: the next step changes them.
  NamedTensors state() const;
  // State that does not fit is a Mistake.
  void restore(const NamedTensors& saved);

 private:
  OptimizerSet() = default;

  bool start_schedules(const std::shared_ptr<Scheduler>& stage_scheduler, Horizon horizon,
                       Mistakes& mistakes);
  at::Tensor start_update(const Optimizer& optimizer, std::optional<double> max_grad_norm,
                          const at::Tensor& loss_scale, const at::Tensor& vetoed);

  std::vector<std::shared_ptr<Optimizer>> optimizers_;
  std::vector<std::shared_ptr<ParameterGroup>> groups_;
  // Those that had gradients in the latest `start_step`.
  std::vector<const Optimizer*> updating_;
};

}  // namespace retort
