#include "optim/parameter_group.h"

#include <ATen/ATen.h>
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <utility>

#include "core/dotted_names.h"
#include "core/text.h"
#include "optim/layout.h"
#include "optim/saved_state.h"

namespace retort {

ParameterGroup::ParameterGroup(std::shared_ptr<const Optimizer> optimizer, const GroupAssignment& assignment,
                               int64_t processes)
    : optimizer_(std::move(optimizer)),
      name_(assignment.name),
      settings_(assignment.settings),
      rate_multiplier_(optimizer_->scale_lr ? processes : 1) {
  const auto exempts = [&](const char* kind) { return std::ranges::contains(optimizer_->no_decay, kind); };
  for (const TrainableTensor& trainable : assignment.tensors) {
    const bool is_exempt = (trainable.is_bias && exempts("bias")) || (trainable.is_norm && exempts("norm"));
    tensors_.push_back({trainable.name, trainable.tensor, !is_exempt, {}, {}});
  }
}

void ParameterGroup::start_schedule(const std::shared_ptr<Scheduler>& stage_scheduler, Horizon horizon) {
  const GroupSettings& parent = optimizer_->own;
  const auto& inherited = parent.scheduler ? parent.scheduler : stage_scheduler;
  if (!settings_.scheduler && inherited && inherited->ignores_base_rate() &&
      settings_.rule->lr != parent.rule->lr) {
    throw Mistake(settings_.where, "the scheduler's 'max_lr' would replace this group's 'lr'",
                  "without 'max_lr', each group peaks at its own 'lr'");
  }
  schedule_ = RateSchedule(settings_.scheduler ? settings_.scheduler : inherited, horizon, settings_.rule->lr,
                           rate_multiplier_);
  if (schedule_.momentum() && !settings_.rule->separate_losses().empty()) {
    throw Mistake(fmt::format("{} has two momenta, which a scheduler cannot cycle", optimizer_->type),
                  "give it `cycle_momentum: false`");
  }
}

void ParameterGroup::send_rate(c10::Device gpu) {
  if (!device_rate_) {
    device_rate_.emplace(0, at::device(gpu).dtype(at::kFloat));
  }
  device_rate_->set(schedule_.rate());
}

void ParameterGroup::take_gradients(std::vector<at::Tensor>& gradients, std::vector<at::Tensor>& parts) {
  for (OptimizedTensor& tensor : tensors_) {
    tensor.had_state = !tensor.state.empty();
    tensor.gradient = std::exchange(tensor.value.mutable_grad(), {});
    if (!tensor.gradient.defined()) {
      continue;
    }
    if (!tensor.value.is_non_overlapping_and_dense()) {
      throw Failure(
          fmt::format("'{}' cannot be trained: its elements are not packed together in memory", tensor.name));
    }
    if (!is_laid_out_like(tensor.gradient, tensor.value)) {
      tensor.gradient = copy_laid_out_like(tensor.gradient, tensor.value);
    }
    gradients.push_back(tensor.gradient);
    if (tensor.gradient_part.defined()) {
      parts.push_back(tensor.gradient_part);
    }
  }
}

void ParameterGroup::apply_gradients(const at::Tensor& skips) {
  const UpdateRule& rule = *settings_.rule;
  for (const bool decays : {true, false}) {
    std::vector<OptimizedTensor*> batch;
    for (OptimizedTensor& tensor : tensors_) {
      if (tensor.gradient.defined() && tensor.decays == decays) {
        batch.push_back(&tensor);
        // The fused kernels do not, and both autograd and caches of derived weights go by it.
        tensor.value.unsafeGetTensorImpl()->bump_version();
      }
    }
    if (!batch.empty()) {
      rule.update(UpdateBatch(std::move(batch)),
                  {schedule_.rate(), decays ? rule.weight_decay : 0, schedule_.momentum(), skips,
                   device_rate_ ? device_rate_->tensor() : at::Tensor()});
    }
  }
}

void ParameterGroup::end_step(bool was_skipped) {
  for (OptimizedTensor& tensor : tensors_) {
    tensor.gradient.reset();
    if (was_skipped && !tensor.had_state) {
      tensor.state.clear();
    }
  }
  schedule_.end_step();
}

std::string ParameterGroup::describe() const {
  int64_t numbers = 0;
  int64_t exempt = 0;
  for (const OptimizedTensor& tensor : tensors_) {
    numbers += tensor.value.numel();
    exempt += tensor.decays ? 0 : 1;
  }
  std::string settings = settings_.rule->describe(*optimizer_->defaults);
  if (optimizer_->max_grad_norm) {
    settings += fmt::format(", max_grad_norm {}", *optimizer_->max_grad_norm);
  }
  return fmt::format("{}: {} tensor{} ({} parameters{}); {} with {}; {}", name_, tensors_.size(),
                     tensors_.size() == 1 ? "" : "s", format_count(numbers),
                     exempt > 0 ? fmt::format(", {} of the tensors without decay", exempt) : "",
                     optimizer_->type, settings, schedule_.describe());
}

void ParameterGroup::save(NamedTensors& state) const {
  insert_with_prefix(state, join_path("schedules", name_), schedule_.state());
  for (const OptimizedTensor& tensor : tensors_) {
    insert_with_prefix(state, join_path("tensors", tensor.name), tensor.state);
  }
}

void ParameterGroup::restore(const NamedTensors& state) {
  schedule_.restore(state, join_path("schedules", name_));
  for (OptimizedTensor& tensor : tensors_) {
    const std::string prefix = join_path("tensors", tensor.name);
    tensor.state = strip_prefix(state, prefix);
    for (auto& [name, restored] : tensor.state) {
      const at::Tensor model =
          name == UpdateBatch::kStep ? at::empty({}, tensor.value.options().dtype(at::kFloat)) : tensor.value;
      restored = copy_laid_out_like(saved_tensor(state, join_path(prefix, name), model.sizes()), model);
    }
  }
}

}  // namespace retort
