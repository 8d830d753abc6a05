#include "train/training_step.h"

#include "core/dotted_names.h"
#include "core/profile.h"
#include "core/stop_signal.h"
#include "core/streams.h"
#include "core/text.h"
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

// A fork may change the losses, but nothing could stand in for the saved tensors of one.
void check_same_tensors(const NamedTensors& saved, const NamedTensors& wanted) {
  for (const auto& [tensors, others] : {std::pair(&saved, &wanted), std::pair(&wanted, &saved)}) {
    for (const auto& [name, tensor] : *tensors) {
      if (!others->contains(name) || others->at(name).sizes() != tensor.sizes()) {
        throw Mistake(fmt::format("the loss '{}' has tensors of its own, and so cannot be added, removed or "
                                  "resized within a stage",
                                  split(name, '.').front()),
                      "end the stage here, and make the change in a new one");
      }
    }
  }
}

CutGraph cut_for(const std::vector<Learner>& learners, const Objective& objective, const Graph& graph) {
  std::vector<std::vector<ValueId>> parts;
  std::ranges::transform(learners, std::back_inserter(parts),
                         [&](const Learner& learner) { return objective.outputs_for(learner.terms, graph); });
  return cut_out_shared_values(graph, parts);
}

}  // namespace

TrainingStep::TrainingStep(const Stage& stage, const std::vector<Learner>& learners)
    : stage_(stage),
      layers_key_(stage.key.child("layers")),
      loader_(stage),
      graphs_(cut_for(learners, *stage.objective, loader_.graph())),
      shared_statistics_(graphs_.shared),
      statistics_before_pass_(stage.roles.graph),
      call_(stage.execution.device, stage.rounds_done),
      stop_signal_(0, at::device(stage.execution.device).dtype(at::kDouble)),
      capture_(stage) {
  if (!graphs_.entries.empty()) {
    shared_.emplace(graphs_.shared, stage.execution);
  }
  for (size_t index = 0; index < learners.size(); ++index) {
    learners_.emplace_back(stage, learners[index], graphs_.parts[index], call_);
  }
}

StepResult TrainingStep::run(int64_t steps_done, const std::vector<size_t>& active) {
  if (active != active_) {
    active_ = active;
    capture_.start_afresh();
  }
  const StepData data = [&] {
    const Timed timed(Phase::kData);
    return loader_.take(steps_done);
  }();
  for (const Pass& pass : data.passes) {
    generators_by_pass_[pass.number].restart(layers_key_.child(steps_done).child(pass.number));
  }
  send_numbers(steps_done);
  const Branch branch(stage_.execution.device, Lane::kStep);
  const Tensors outcomes = [&] {
    const auto on_branch = branch.enter();
    return start(data);
  }();
  {
    const Timed timed(Phase::kData);
    loader_.prepare(steps_done + 1);
  }
  branch.join();
  return finish(outcomes, data, (steps_done + 1) % stage_.length.steps_per_epoch == 0);
}

void TrainingStep::send_numbers(int64_t steps_done) {
  call_.move_to(static_cast<double>(steps_done) / stage_.length.steps_per_epoch, steps_done);
  stop_signal_.set(stop_signal());
  for (const size_t index : active_) {
    learners_[index].send_numbers();
  }
}

// Hands the device the whole step, and returns the outcomes.
Tensors TrainingStep::start(const StepData& data) {
  if (capture_.is_due(data)) {
    capture(data);
  }
  if (!capture_.fits(data)) {
    return update(run_passes(data.passes));
  }
  Tensors outputs = capture_.replay(data);
  if (stage_.optimizers->can_be_captured()) {
    return outputs;
  }
  for (const TrainableTensor& trainable : stage_.roles.trainable | std::views::reverse) {
    trainable.tensor.mutable_grad() = outputs.back();
    outputs.pop_back();
  }
  return update(std::move(outputs));
}

// The graph ends with the outcomes. If the update cannot be part of it, it ends with the reports and the
// gradients.
void TrainingStep::capture(const StepData& data) {
  std::vector<at::Generator> generators;
  for (const Generators& of_pass : generators_by_pass_ | std::views::values) {
    std::ranges::copy(of_pass.in_use() | std::views::values, std::back_inserter(generators));
  }
  const auto work = [&](const std::vector<Pass>& passes) {
    Tensors outputs = run_passes(passes);
    if (stage_.optimizers->can_be_captured()) {
      return update(std::move(outputs));
    }
    for (const TrainableTensor& trainable : stage_.roles.trainable) {
      outputs.push_back(trainable.tensor.grad());
    }
    return outputs;
  };
  capture_.capture(data, work, generators);
}

// Returns the reports. Memory holds one learner's activations at a time.
Tensors TrainingStep::run_passes(const std::vector<Pass>& passes) {
  shared_statistics_.remember();
  for (const size_t index : active_) {
    learners_[index].begin(passes);
  }
  for (const Pass& pass : passes) {
    if (!pass.moves_statistics) {
      statistics_before_pass_.remember();
    }
    const Pass completed = with_shared_values(pass);
    for (const size_t index : active_) {
      learners_[index].run_pass(completed, generators_by_pass_.at(pass.number), &pass == &passes.back());
    }
    if (!pass.moves_statistics) {
      statistics_before_pass_.roll_back();
    }
  }
  const at::Tensor& stop = stop_signal_.tensor();
  const at::Tensor statistics = shared_ ? shared_statistics_.zero_if_finite(stop.options()) : at::Tensor();
  Tensors reports;
  std::ranges::transform(active_, std::back_inserter(reports),
                         [&](size_t index) { return learners_[index].report(statistics, stop); });
  return reports;
}

Pass TrainingStep::with_shared_values(Pass pass) const {
  pass.batch = stage_.objective->complete(std::move(pass.batch), call_);
  if (shared_) {
    const Timed timed(Phase::kTeacher);
    const Tensors values = shared_->run(pass.batch, generators_by_pass_.at(pass.number), pass.is_filler);
    for (const auto& [entry, value] : std::views::zip(graphs_.entries, values)) {
      pass.batch[entry] = value;
    }
  }
  return pass;
}

Tensors TrainingStep::update(Tensors reports) {
  for (auto&& [index, report] : std::views::zip(active_, reports)) {
    report = learners_[index].update(report);
  }
  return reports;
}

// A GPU now has all the step's work, and only here does the host wait for it.
StepResult TrainingStep::finish(const Tensors& outcomes, const StepData& data, bool ends_epoch) {
  StepResult step{{}, stage_.optimizers->rates(), data.samples};
  step.learners.resize(learners_.size());
  bool all_applied = true;
  bool any_changed = false;
  for (const auto& [index, outcome] : std::views::zip(active_, outcomes)) {
    const LearnerResult& result =
        step.learners[index].emplace(learners_[index].finish(outcome.cpu(), ends_epoch));
    step.is_asked_to_stop = result.is_asked_to_stop;
    all_applied = all_applied && result.applied;
    any_changed = any_changed || result.changed_weights();
  }
  if (!any_changed) {
    shared_statistics_.roll_back();
  }
  capture_.count(data, all_applied);
  return step;
}

NamedTensors TrainingStep::state() const {
  NamedTensors state;
  insert_with_prefix(state, "optimizers", stage_.optimizers->state());
  insert_with_prefix(state, "losses", stage_.objective->state());
  for (const LearnerStep& learner : learners_) {
    learner.save(state);
  }
  return state;
}

void TrainingStep::restore(const NamedTensors& state) {
  const at::NoGradGuard no_gradients;
  check_same_tensors(strip_prefix(state, "losses"), stage_.objective->state());
  stage_.optimizers->restore(refit_schedules(strip_prefix(state, "optimizers"), stage_.optimizers->state()));
  copy_tensors(strip_prefix(state, "losses"), stage_.objective->state());
  for (LearnerStep& learner : learners_) {
    learner.restore(state);
  }
}

}  // namespace retort
