#include "optim/optimizer_set.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <set>

#include "core/log.h"

namespace retort {
namespace {

// Keeps clipping finite at a norm of zero. The value is PyTorch's.
constexpr double kClipEpsilon = 1e-6;

// Not finite if any element is not.
at::Tensor joint_norm(const std::vector<at::Tensor>& gradients) {
  return at::stack(at::_foreach_norm(gradients, 2)).to(at::kDouble).norm();
}

}  // namespace

OptimizerSet::OptimizerSet(const OptimizerPlan& plan) : optimizers_(plan.optimizers) {
  Mistakes mistakes;
  const auto assignments = assign_groups(plan, mistakes);
  for (size_t index = 0; index < optimizers_.size(); ++index) {
    for (const GroupAssignment& assignment : assignments[index]) {
      groups_.push_back(std::make_shared<ParameterGroup>(optimizers_[index], assignment, plan.processes));
    }
  }
  const bool is_followed = start_schedules(plan.scheduler, plan.horizon, mistakes);
  mistakes.raise();
  if (plan.scheduler && !is_followed) {
    log_warning(
        Mistake(plan.scheduler->where, "this scheduler has no effect: every group has its own").what());
  }
}

bool OptimizerSet::reschedule(const std::shared_ptr<Scheduler>& stage_scheduler, Horizon horizon) {
  Mistakes mistakes;
  const bool is_followed = start_schedules(stage_scheduler, horizon, mistakes);
  mistakes.raise();
  return is_followed;
}

bool OptimizerSet::start_schedules(const std::shared_ptr<Scheduler>& stage_scheduler, Horizon horizon,
                                   Mistakes& mistakes) {
  bool is_followed = false;
  for (ParameterGroup& group : groups()) {
    mistakes.attempt(group.optimizer().where, [&] { group.start_schedule(stage_scheduler, horizon); });
    is_followed = is_followed || group.schedule().follows(stage_scheduler.get());
  }
  return is_followed;
}

std::vector<std::vector<at::Tensor>> OptimizerSet::tensors_by_optimizer() const {
  std::vector<std::vector<at::Tensor>> lists;
  for (const auto& optimizer : optimizers_) {
    std::vector<at::Tensor>& tensors = lists.emplace_back();
    for (const ParameterGroup& group : groups()) {
      if (&group.optimizer() == optimizer.get()) {
        std::ranges::transform(group.tensors(), std::back_inserter(tensors), &OptimizedTensor::value);
      }
    }
  }
  return lists;
}

OptimizerSet OptimizerSet::part_for(const std::vector<TrainableTensor>& trainable) const {
  const auto is_wanted = [&](const at::Tensor& tensor) {
    return std::ranges::any_of(trainable,
                               [&](const TrainableTensor& each) { return each.tensor.is_same(tensor); });
  };
  OptimizerSet part;
  for (const auto& [optimizer, tensors] : std::views::zip(optimizers_, tensors_by_optimizer())) {
    if (std::ranges::any_of(tensors, is_wanted)) {
      part.optimizers_.push_back(optimizer);
      std::ranges::copy_if(groups_, std::back_inserter(part.groups_),
                           [&](const auto& group) { return &group->optimizer() == optimizer.get(); });
    }
  }
  return part;
}

void OptimizerSet::send_rates(c10::Device gpu) {
  for (ParameterGroup& group : groups()) {
    group.send_rate(gpu);
  }
}

bool OptimizerSet::can_be_captured() const {
  return std::ranges::all_of(groups(), &ParameterGroup::can_be_captured);
}

at::Tensor OptimizerSet::start_step(std::optional<double> max_grad_norm, const at::Tensor& loss_scale,
                                    const at::Tensor& vetoed) {
  const at::NoGradGuard no_grad;
  std::vector<at::Tensor> flags;
  updating_.clear();
  for (const auto& optimizer : optimizers_) {
    const at::Tensor skips = start_update(
        *optimizer, optimizer->max_grad_norm ? optimizer->max_grad_norm : max_grad_norm, loss_scale, vetoed);
    if (skips.defined()) {
      flags.push_back(skips);
      updating_.push_back(optimizer.get());
    }
  }
  return flags.empty() ? at::empty({0}) : at::stack(flags);
}

at::Tensor OptimizerSet::start_update(const Optimizer& optimizer, std::optional<double> max_grad_norm,
                                      const at::Tensor& loss_scale, const at::Tensor& vetoed) {
  std::vector<ParameterGroup*> own;
  std::vector<at::Tensor> gradients;
  std::vector<at::Tensor> parts;
  for (ParameterGroup& group : groups()) {
    if (&group.optimizer() == &optimizer) {
      own.push_back(&group);
      group.take_gradients(gradients, parts);
    }
  }
  if (gradients.empty()) {
    return {};
  }
  const auto unscaled = [&](const at::Tensor& number) {
    return loss_scale.defined() ? number / loss_scale : number;
  };
  const at::Tensor norm = unscaled(joint_norm(gradients));
  if (max_grad_norm || loss_scale.defined()) {
    const at::Tensor clip = max_grad_norm
                                ? (at::full_like(norm, *max_grad_norm) / (norm + kClipEpsilon)).clamp_max(1)
                                : at::ones_like(norm);
    gradients.append_range(parts);
    at::_foreach_mul_(gradients, unscaled(clip).to(gradients.front().dtype()));
  }
  const at::Tensor overflows = (norm * 0).isnan();
  at::Tensor skips = (vetoed.defined() ? overflows | vetoed : overflows).to(at::kFloat);
  for (ParameterGroup* group : own) {
    group->apply_gradients(skips);
  }
  return skips;
}

Updates OptimizerSet::finish_step(const at::Tensor& skips) {
  Updates updates;
  std::set<const Optimizer*> skipped;
  for (int64_t index = 0; index < std::ssize(updating_); ++index) {
    const bool was_skipped = skips[index].item<bool>();
    ++(was_skipped ? updates.skipped : updates.applied);
    skipped.insert(was_skipped ? updating_[index] : nullptr);
  }
  for (ParameterGroup& group : groups()) {
    group.end_step(skipped.contains(&group.optimizer()));
  }
  return updates;
}

void OptimizerSet::end_epoch() {
  for (ParameterGroup& group : groups()) {
    group.schedule().end_epoch();
  }
}

void OptimizerSet::report(double loss, std::optional<double> top1) {
  for (ParameterGroup& group : groups()) {
    group.schedule().report(loss, top1);
  }
}

bool OptimizerSet::needs_validation() const {
  return std::ranges::any_of(
      groups(), [](const ParameterGroup& group) { return group.schedule().plateau() != nullptr; });
}

bool OptimizerSet::needs_top1() const {
  return std::ranges::any_of(groups(), [](const ParameterGroup& group) {
    const Plateau* plateau = group.schedule().plateau();
    return plateau != nullptr && plateau->watches_top1();
  });
}

std::vector<std::pair<std::string, double>> OptimizerSet::rates() const {
  std::vector<std::pair<std::string, double>> rates;
  rates.reserve(groups_.size());
  for (const ParameterGroup& group : groups()) {
    rates.emplace_back(group.name(), group.schedule().rate());
  }
  return rates;
}

std::string OptimizerSet::describe() const {
  std::string lines;
  for (const ParameterGroup& group : groups()) {
    lines += group.describe() + "\n";
  }
  return lines;
}

NamedTensors OptimizerSet::state() const {
  NamedTensors state;
  for (const ParameterGroup& group : groups()) {
    group.save(state);
  }
  return state;
}

void OptimizerSet::restore(const NamedTensors& saved) {
  for (ParameterGroup& group : groups()) {
    group.restore(saved);
  }
  const NamedTensors restored = state();
  for (const auto& [name, tensor] : saved) {
    if (!restored.contains(name)) {
      throw Mistake(
          fmt::format("the saved state has '{}', which belongs to none of this stage's optimizers", name));
    }
  }
}

}  // namespace retort
