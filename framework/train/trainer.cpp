#include "train/trainer.h"

#include "config/building.h"
#include "core/dotted_names.h"
#include "core/log.h"
#include "core/stop_signal.h"
#include "core/streams.h"
#include "optim/saved_state.h"
#include "train/out_of_memory.h"
#include "train/plan.h"
#include "train/score_log.h"
#include "train/stamps.h"
#include "weights/safetensors.h"

namespace retort {
namespace {

void start_schedules(const Stage& stage) {
  if (stage.schedules) {
    stage.optimizers->reschedule(stage.schedules->scheduler, stage.schedules->horizon);
  }
}

}  // namespace

void Trainer::restore(const Checkpoint& checkpoint, const NamedTensors& state) {
  const CheckpointInfo& info = checkpoint.info();
  restore_models(experiment_, checkpoint, state);
  if (info.step == 0) {
    return;
  }
  step_ = saved_step_ = info.step;
  start_schedules(stage());
  while (stage().name != info.stage) {
    ++stage_index_;
    start_schedules(stage());
  }
  current_ = std::make_unique<StageRun>(stage(), experiment_.config, diverged_);
  for (const auto& [model, step] : strip_prefix(state, "diverged")) {
    diverged_[model] = step.item<int64_t>();
  }
  current_->restore(state, info.stage_step);
}

bool Trainer::is_done() const {
  return current_ && current_->is_done() && stage_index_ + 1 == experiment_.stages.size();
}

Moment Trainer::moment() const { return {stage().name, current_ ? current_->epoch() : 0, step_}; }

void Trainer::write_to(const RunLayout& run, const CheckpointInfo& start) {
  run_ = run;
  checkpointer_.emplace(run, experiment_.config.checkpoint).continue_from(start);
}

int Trainer::run() {
  try {
    while (!is_done() && !is_asked_to_stop()) {
      !current_ || current_->is_done() ? begin_stage() : advance();
    }
  } catch (const c10::Error& error) {
    explain_if_out_of_memory(error, stage());
    throw;
  }
  show_status({});
  report_profile();
  if (saved_step_ != step_ && !current_->is_in_doubt()) {
    save({});
  }
  if (checkpointer_) {
    checkpointer_->wait();
  }
  take_over_leaders_models();
  return is_done() ? 0 : std::ranges::max(experiment_.config.group.gather(stop_signal()));
}

// Several processes must stop after the same step, and so go by what they last told each other.
bool Trainer::is_asked_to_stop() const {
  return experiment_.config.group.size() > 1 ? group_is_asked_to_stop_ : stop_signal() != 0;
}

// Each process's BatchNorm follows its own batches, and the leader's is the one that is saved.
void Trainer::take_over_leaders_models() const {
  for (const auto& model : experiment_.models) {
    experiment_.config.group.broadcast(model->full_state());
  }
}

void Trainer::begin_stage() {
  if (current_) {
    report_profile();
    current_.reset();
    experiment_.stages[stage_index_++]
        .optimizers.reset();  // Frees its state, unless the next stage shares it.
  }
  std::string plan = describe_stage(stage());
  plan.pop_back();
  log_line(plan);
  stage().start.apply(stage().execution);
  take_over_leaders_models();
  stage().execution.group.broadcast(stage().objective->state());
  start_schedules(stage());
  for (const Scorer& baseline : stage().baselines) {
    record_score(run_, {"baseline", moment(), baseline.dataset(), baseline.run(stage().execution)});
  }
  current_ = std::make_unique<StageRun>(stage(), experiment_.config, diverged_);
  current_->give_up_on_readers_of_diverged(experiment_.models, moment());
}

void Trainer::advance() {
  StageRun& current = *current_;
  const StepResult result = run_step();
  ++step_;
  group_is_asked_to_stop_ = result.is_asked_to_stop;
  current.progress().add(result, moment(), current.steps_done());
  if (step_ % experiment_.config.log_every == 0 || current.is_done()) {
    record_steps();
  }
  current.watch_for_divergence(result, moment());
  if (checkpointer_) {
    checkpointer_->throw_if_failed();
  }
  if (current.is_in_doubt()) {
    return;
  }
  const std::optional<int64_t>& every_steps = experiment_.config.checkpoint.every_steps;
  if (current.is_due_for_validation()) {
    save(validate());
  } else if (current.is_at_epoch_end() || current.is_done() || (every_steps && step_ % *every_steps == 0)) {
    save({});
  }
}

StepResult Trainer::run_step() {
  if (!keeps_profiles_) {
    return current_->run_step();
  }
  if (!profile_) {
    profile_.emplace([device = stage().execution.device] { wait_for_device(device); });
  }
  StepResult result;
  profile_->measure([&] { result = current_->run_step(); });
  return result;
}

void Trainer::report_profile() {
  if (const auto profile = std::exchange(profile_, {})) {
    const std::string text =
        fmt::format("stage {}: {} step{} ({})\n{}\n", stage().name, profile->steps(),
                    profile->steps() == 1 ? "" : "s", stage().execution.describe(), profile->table());
    log_quietly(text);
    profiles_ += text;
  }
}

void Trainer::record_steps() {
  if (current_->progress().has_steps()) {
    const TrainRecord record = current_->progress().take_record();
    if (run_) {
      append_to_file(run_->metrics(), to_json(record));
    }
  }
}

std::vector<Score> Trainer::validate() {
  std::vector<Score> scores = current_->validate();
  if (current_->has_stopped_early()) {
    record_steps();
  }
  for (const Score& score : scores) {
    record_score(run_, {"validate", moment(), stage().validation.scorers.front().dataset(), score});
  }
  if (current_->has_stopped_early()) {
    log_info("stage {} stops early: its scores no longer improve", stage().name);
  }
  return scores;
}

void Trainer::save(std::vector<Score> scores) {
  saved_step_ = step_;
  current_->check_weights(moment());
  if (checkpointer_) {
    checkpointer_->wait();  // So that memory holds one snapshot at a time.
    checkpointer_->save(snapshot(std::move(scores)));
  }
}

Snapshot Trainer::snapshot(std::vector<Score> scores) const {
  CheckpointInfo info;
  info.step = step_;
  info.stage = stage().name;
  info.models = experiment_.saved_models;
  info.scores = std::move(scores);
  info.time = time_stamp();
  info.versions = versions_stamp();
  info.setup =
      map_of({{"seed", tree_of(experiment_.config.seed)},
              {"global_batch", tree_of(stage().data.loading.batch_size * stage().data.batches_per_step)},
              {"execution", tree_of(stage().execution.describe())}});
  NamedTensors state = model_state(experiment_);
  if (current_) {
    info.stage_step = current_->steps_done();
    info.epoch = current_->epoch();
    info.changed = stage().changed;
    std::ranges::transform(stage().roles.training, std::back_inserter(info.training), &Model::name);
    info.redesigned = stage().redesigned;
    for (const auto& [group, rate] : stage().optimizers->rates()) {
      info.rates.set(group, tree_of(rate));
    }
    state.merge(current_->state());
  }
  for (const auto& [model, step] : diverged_) {
    state[join_path("diverged", model)] = count_tensor(step);
  }
  return {std::move(info), encode_safetensors(state), experiment_.resolved, experiment_.inputs.tree()};
}

}  // namespace retort
