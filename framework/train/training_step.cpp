#include "train/training_step.h"

#include "core/dotted_names.h"
#include "core/stop_signal.h"
#include "core/streams.h"
#include "weights/loading.h"

namespace retort {
namespace {

// A fork may have other groups and schedulers. New ones take up the position of the old, and no more.
NamedTensors refit_schedules(NamedTensors saved, const NamedTensors& wanted) {
  const auto counter = [](const std::string& name) { return name.substr(name.rfind('.')); };
  NamedTensors positions;
  for (const auto& [name, tensor] : strip_prefix(saved, "schedules")) {
    if (counter(name) == ".steps" || counter(name) == ".epochs") {
      positions[counter(name)] = tensor;
    }
  }
  std::erase_if(saved, [&](const auto& entry) {
    return is_within(entry.first, "schedules") && !wanted.contains(entry.first);
  });
  for (const auto& [name, fresh] : wanted) {
    saved.emplace(name, positions.contains(counter(name)) ? positions.at(counter(name)) : fresh);
  }
  return saved;
}

// Starting from zeros would cost a GPU two more kernels.
void add_to(at::Tensor& total, const at::Tensor& term) { total = total.defined() ? total + term : term; }

}  // namespace

TrainingStep::TrainingStep(const Stage& stage, RandomKey key)
    : stage_(stage),
      layers_key_(key.child("layers")),
      loader_(stage, key.child("data")),
      program_(loader_.graph(), stage.execution),
      statistics_(stage.roles.graph),
      statistics_before_pass_(stage.roles.graph),
      call_(stage.execution.device),
      loss_scale_(1, at::device(stage.execution.device).dtype(at::kDouble)),
      stop_signal_(0, loss_scale_.tensor().options()),
      capture_(stage) {
  if (stage.execution.dtype == at::kHalf) {
    scaler_.emplace();
  }
  Tensors tensors;
  for (const TrainableTensor& trainable : stage.roles.trainable) {
    tensors.push_back(trainable.tensor.set_requires_grad(true));
  }
  reducer_.emplace(stage.execution.group, tensors, stage.gradient_type);
}

TrainingStep::~TrainingStep() {
  for (const TrainableTensor& trainable : stage_.roles.trainable) {
    trainable.tensor.set_requires_grad(false);
  }
}

StepResult TrainingStep::run(int64_t steps_done) {
  const StepData data = loader_.take(steps_done);
  for (const Pass& pass : data.passes) {
    generators_by_pass_[pass.number].restart(layers_key_.child(steps_done).child(pass.number));
  }
  send_numbers(steps_done);
  const Branch branch(stage_.execution.device, Lane::kStep);
  const at::Tensor outcome = [&] {
    const auto on_branch = branch.enter();
    return start(data);
  }();
  loader_.prepare(steps_done + 1);
  branch.join();

  // A GPU now has all the step's work, and only here does the host wait for it.
  StepResult result = finish(outcome.cpu(), data.samples);
  capture_.count(data, result.applied);
  if ((steps_done + 1) % stage_.length.steps_per_epoch == 0) {
    stage_.optimizers->end_epoch();
  }
  return result;
}

void TrainingStep::send_numbers(int64_t steps_done) {
  call_.move_to(static_cast<double>(steps_done) / stage_.length.steps_per_epoch, steps_done);
  loss_scale_.set(scaler_ ? scaler_->value() : 1);
  stop_signal_.set(stop_signal());
  if (!stage_.execution.device.is_cpu()) {
    stage_.optimizers->send_rates(stage_.execution.device);
  }
}

// Hands the device the whole step, and returns what `update` does.
at::Tensor TrainingStep::start(const StepData& data) {
  if (capture_.is_due(data)) {
    capture(data);
  }
  if (!capture_.fits(data)) {
    return update(run_passes(data.passes));
  }
  const Tensors& outputs = capture_.replay(data);
  if (stage_.optimizers->can_be_captured()) {
    return outputs.back();
  }
  for (size_t index = 0; index < stage_.roles.trainable.size(); ++index) {
    stage_.roles.trainable[index].tensor.mutable_grad() = outputs[index];
  }
  return update(outputs.back());
}

// The graph ends with the outcome. If the update cannot be part of it, it ends with the gradients and the
// report.
void TrainingStep::capture(const StepData& data) {
  std::vector<at::Generator> generators;
  for (const Generators& of_pass : generators_by_pass_ | std::views::values) {
    std::ranges::copy(of_pass.in_use() | std::views::values, std::back_inserter(generators));
  }
  const auto work = [&](const std::vector<Pass>& passes) {
    const at::Tensor report = run_passes(passes);
    if (stage_.optimizers->can_be_captured()) {
      return Tensors{update(report)};
    }
    Tensors outputs;
    for (const TrainableTensor& trainable : stage_.roles.trainable) {
      outputs.push_back(trainable.tensor.grad());
    }
    outputs.push_back(report);
    return outputs;
  };
  capture_.capture(data, work, generators);
}

// Returns a report, summed over the processes: the losses' means, a number that is NaN if a running statistic
// has overflowed, and stop signals.
at::Tensor TrainingStep::run_passes(const std::vector<Pass>& passes) {
  statistics_.remember();
  const at::Tensor means = accumulate(passes);
  at::Tensor report =
      at::cat({means, statistics_.zero_if_finite(means.options()), stop_signal_.tensor().view(1)});
  stage_.execution.group.sum(report);
  return report;
}

// Every pass is divided by the counts of the whole step on all the processes, so its split changes nothing.
// Returns this process's part of the losses' means.
at::Tensor TrainingStep::accumulate(const std::vector<Pass>& passes) {
  const Objective& objective = *stage_.objective;
  at::Tensor counts;
  for (const Pass& pass : passes) {
    add_to(counts, pass.is_filler ? objective.counts(pass.batch) * 0 : objective.counts(pass.batch));
  }
  const ProcessGroup::Wait wait_for_counts = stage_.execution.group.start_sum(counts);
  at::Tensor denominators;
  at::Tensor factors;
  at::Tensor step_sums;
  for (const Pass& pass : passes) {
    if (!pass.moves_statistics) {
      statistics_before_pass_.remember();
    }
    const Tensors outputs = program_.run(pass.batch, generators_by_pass_.at(pass.number), pass.is_filler);
    const at::Tensor sums = objective.sums(outputs, pass.batch, call_);
    if (!factors.defined()) {
      wait_for_counts();
      denominators = objective.denominators(counts);
      factors = (objective.weights(call_) / denominators).to(at::kFloat);
      factors = scaler_ ? factors * loss_scale_.tensor() : factors;
    }
    const at::Tensor counted = pass.is_filler ? sums * 0 : sums;
    const auto backward = [&] { counted.backward(factors); };
    &pass == &passes.back() ? reducer_->reduce_during(backward) : backward();
    add_to(step_sums, counted.detach());
    if (!pass.moves_statistics) {
      statistics_before_pass_.roll_back();
    }
  }
  return step_sums / denominators;
}

// Returns the outcome: the report, and then whether each optimizer left its update out.
at::Tensor TrainingStep::update(const at::Tensor& report) {
  const at::Tensor skips = stage_.optimizers->start_step(
      stage_.max_grad_norm, scaler_ ? loss_scale_.tensor() : at::Tensor(), (report * 0).sum().isnan());
  return at::cat({report, skips.to(report.dtype())});
}

StepResult TrainingStep::finish(const at::Tensor& outcome, int64_t samples) {
  const std::span report(outcome.const_data_ptr<double>(), stage_.objective->size() + 2);
  const bool is_sound = std::ranges::all_of(report, [](double number) { return std::isfinite(number); });
  StepResult result{stage_.objective->values(outcome, call_), stage_.optimizers->rates(), samples};
  const Updates updates = stage_.optimizers->finish_step(outcome.slice(0, std::ssize(report)));
  result.applied = is_sound && updates.skipped == 0;
  result.applied_in_part = updates.applied > 0 && updates.skipped > 0;
  result.overflowed = is_sound && scaler_ && !result.applied;
  result.is_asked_to_stop = report.back() != 0;
  if (is_sound && scaler_) {
    scaler_->update(result.applied);
  }
  if (!result.applied && !result.applied_in_part) {
    statistics_.roll_back();
  }
  return result;
}

NamedTensors TrainingStep::state() const {
  NamedTensors state;
  insert_with_prefix(state, "optimizers", stage_.optimizers->state());
  insert_with_prefix(state, "losses", stage_.objective->state());
  insert_with_prefix(state, "scaler", scaler_ ? scaler_->state() : NamedTensors{});
  return state;
}

void TrainingStep::restore(const NamedTensors& state) {
  const at::NoGradGuard no_gradients;
  stage_.optimizers->restore(refit_schedules(strip_prefix(state, "optimizers"), stage_.optimizers->state()));
  copy_tensors(strip_prefix(state, "losses"), stage_.objective->state());
  if (scaler_) {
    scaler_->restore(strip_prefix(state, "scaler"));
  }
}

}  // namespace retort
