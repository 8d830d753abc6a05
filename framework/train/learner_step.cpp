#include "train/learner_step.h"

#include "core/profile.h"
#include "nn/opaque_layers.h"

namespace retort {
namespace {

// Starting from zeros would cost a GPU two more kernels.
void add_to(at::Tensor& total, const at::Tensor& term) { total = total.defined() ? total + term : term; }

}  // namespace

LearnerStep::LearnerStep(const Stage& stage, const Learner& learner, const Graph& graph, const LossCall& call)
    : stage_(stage),
      learner_(learner),
      call_(call),
      use_varies_(std::ranges::any_of(opaque_nodes(graph), &Node::needs_gradient)),
      program_(graph, stage.execution),
      optimizers_(stage.optimizers->part_for(learner.trainable)),
      gradient_parts_(*learner.objective, optimizers_, stage.execution),
      loss_memory_(stage, *learner.objective),
      statistics_(graph),
      loss_scale_(1, at::device(stage.execution.device).dtype(at::kDouble)) {
  if (stage.execution.dtype == at::kHalf) {
    scaler_.emplace();
  }
  Tensors tensors;
  for (const TrainableTensor& trainable : learner.trainable) {
    tensors.push_back(trainable.tensor.set_requires_grad(true));
  }
  reducer_.emplace(stage.execution.group, tensors, stage.gradient_type, use_varies_);
}

LearnerStep::~LearnerStep() {
  for (const TrainableTensor& trainable : learner_.trainable) {
    trainable.tensor.set_requires_grad(false);
  }
}

void LearnerStep::send_numbers() {
  loss_scale_.set(scaler_ ? scaler_->value() : 1);
  if (!stage_.execution.device.is_cpu()) {
    optimizers_.send_rates(stage_.execution.device);
  }
}

// Every pass is divided by the counts of the whole step on all the processes, so its split changes nothing.
void LearnerStep::begin(const std::vector<Pass>& passes) {
  statistics_.remember();
  gradient_parts_.begin_step();
  loss_memory_.begin_step();
  for (const Pass& pass : passes) {
    const at::Tensor counts = learner_.objective->counts(pass.batch);
    add_to(totals_.counts, pass.is_filler ? counts * 0 : counts);
  }
  const Timed timed(Phase::kReduction);
  totals_.wait_for_counts = stage_.execution.group.start_sum(totals_.counts);
}

void LearnerStep::find_factors() {
  {
    const Timed timed(Phase::kReduction);
    totals_.wait_for_counts();
  }
  totals_.denominators = learner_.objective->denominators(totals_.counts);
  const at::Tensor factors = (learner_.objective->weights(call_) / totals_.denominators).to(at::kFloat);
  totals_.factors = scaler_ ? factors * loss_scale_.tensor() : factors;
}

at::Tensor LearnerStep::run_forward(const Pass& pass, const Generators& generators) {
  const Tensors outputs = program_.run(pass.batch, generators, pass.is_filler);
  loss_memory_.note(pass, outputs);
  LossCall call = call_;
  call.generators = &generators;
  return learner_.objective->sums(outputs, pass.batch, call);
}

void LearnerStep::run_pass(const Pass& pass, const Generators& generators, bool is_last) {
  const Timed forward(Phase::kForward);
  const at::Tensor sums = run_forward(pass, generators);
  if (!totals_.factors.defined()) {
    find_factors();
  }
  const at::Tensor counted = pass.is_filler ? sums * 0 : sums;
  // A filler's zeros would make a tensor that no real sample reached decay.
  const bool goes_back = !pass.is_filler || !use_varies_ || stage_.execution.syncs_batch_norm;
  const auto backward = [&] {
    const Timed timed(Phase::kBackward);
    if (goes_back) {
      counted.backward(totals_.factors);
    }
  };
  if (goes_back) {
    const Timed timed(Phase::kBackward);
    gradient_parts_.add(counted, totals_.factors);
  }
  is_last ? reducer_->reduce_during(backward) : backward();
  add_to(totals_.sums, counted.detach());
}

at::Tensor LearnerStep::report(const at::Tensor& shared_statistics, const at::Tensor& stop_signal) {
  const Totals totals = std::exchange(totals_, {});
  const at::Tensor means = totals.sums / totals.denominators;
  const at::Tensor own = statistics_.zero_if_finite(means.options());
  at::Tensor numbers =
      at::cat({means, shared_statistics.defined() ? own + shared_statistics : own, stop_signal.view(1)});
  const Timed timed(Phase::kReduction);
  gradient_parts_.sum_over_processes();
  stage_.execution.group.sum(numbers);
  return numbers;
}

at::Tensor LearnerStep::update(const at::Tensor& report) {
  const Timed timed(Phase::kUpdate);
  const at::Tensor skips = optimizers_.start_step(
      stage_.max_grad_norm, scaler_ ? loss_scale_.tensor() : at::Tensor(), (report * 0).sum().isnan());
  return at::cat({report, skips.to(report.dtype())});
}

LearnerResult LearnerStep::finish(const at::Tensor& outcome_on_host, bool ends_epoch) {
  const Timed timed(Phase::kUpdate);
  const std::span numbers(outcome_on_host.const_data_ptr<double>(), learner_.objective->size() + 2);
  const bool is_sound = std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); });
  LearnerResult result{learner_.objective->values(outcome_on_host, call_)};
  const Updates updates = optimizers_.finish_step(outcome_on_host.slice(0, std::ssize(numbers)));
  result.applied = is_sound && updates.skipped == 0;
  result.applied_in_part = updates.applied > 0 && updates.skipped > 0;
  result.overflowed = is_sound && scaler_ && !result.applied;
  result.is_asked_to_stop = numbers.back() != 0;
  if (is_sound && scaler_) {
    scaler_->update(result.applied);
  }
  if (result.changed_weights()) {
    loss_memory_.commit();
  } else {
    statistics_.roll_back();
  }
  if (ends_epoch) {
    optimizers_.end_epoch();
  }
  return result;
}

void LearnerStep::save(NamedTensors& state) const {
  if (scaler_) {
    insert_with_prefix(state, learner_.state_name("scaler"), scaler_->state());
  }
}

void LearnerStep::restore(const NamedTensors& state) {
  if (const NamedTensors saved = learner_.saved(state, "scaler"); scaler_ && !saved.empty()) {
    scaler_->restore(saved);
  }
}

}  // namespace retort
