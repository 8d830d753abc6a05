#include "train/stage_run.h"

#include "core/log.h"
#include "core/profile.h"
#include "passes/pruning.h"

namespace retort {

StageRun::StageRun(const Stage& stage, const ExperimentConfig& config, DivergedModels& diverged)
    : stage_(stage),
      diverged_(diverged),
      learners_(find_learners(stage)),
      validator_(stage, config.ema),
      mean_teachers_(stage),
      step_(stage, learners_),
      progress_(stage, learners_) {
  for (const Learner& learner : learners_) {
    guards_.emplace_back(stage, learner);
  }
}

bool StageRun::has_diverged(const Learner& learner) const {
  return !learner.models.empty() && std::ranges::all_of(learner.models, [&](const auto& model) {
    return diverged_.contains(model->name);
  });
}

std::vector<size_t> StageRun::places_of(const std::function<bool(const Learner&)>& is_wanted) const {
  std::vector<size_t> places;
  std::ranges::copy_if(std::views::iota(size_t{0}, learners_.size()), std::back_inserter(places),
                       [&](size_t place) { return is_wanted(learners_[place]); });
  return places;
}

std::vector<size_t> StageRun::active() const {
  return places_of([&](const Learner& each) { return !has_diverged(each) && !validator_.has_stalled(each); });
}

void StageRun::give_up_unless(const std::vector<size_t>& places, const Moment& moment,
                              const std::function<void(size_t)>& check) {
  for (const size_t place : places) {
    try {
      check(place);
    } catch (const Divergence& divergence) {
      const Learner& learner = learners_[place];
      if (std::ranges::all_of(learners_,
                              [&](const Learner& each) { return &each == &learner || has_diverged(each); })) {
        throw;
      }
      give_up(learner, divergence, moment);
    }
  }
}

void StageRun::give_up(const Learner& learner, const Divergence& divergence, const Moment& moment) {
  if (learner.models.empty()) {
    throw divergence;
  }
  // Its advice is about checkpoints that the others' later ones will push out.
  log_warning(fmt::format("{}\n  the run goes on without {}", split(divergence.what(), '\n').front(),
                          learner.name.empty() ? "this stage" : learner.name));
  for (const auto& model : learner.models) {
    diverged_.emplace(model->name, moment.step);
  }
}

void StageRun::give_up_on_readers_of_diverged(const Models& models, const Moment& moment) {
  const DivergedModels before = diverged_;
  for (const auto& [copy, source] : stage_.start.sources()) {
    if (before.contains(source)) {
      log_warning(fmt::format("{} is given up: it is a copy of {}, which diverged", copy, source));
      diverged_.emplace(copy, before.at(source));
    }
  }
  for (const Learner& learner : learners_) {
    const TensorSet read = tensors_used(learner.objective->graph());
    const auto needed = std::ranges::find_if(diverged_, [&](const auto& entry) {
      return !read.members_among(require_model(models, entry.first).full_state()).empty();
    });
    if (needed != diverged_.end()) {
      const Divergence cause(fmt::format("stage '{}' needs {}, which diverged at step {}", stage_.name,
                                         needed->first, needed->second));
      give_up(learner, cause, moment);
    }
  }
}

StepResult StageRun::run_step() {
  StepResult result = step_.run(steps_done_, active());
  ++steps_done_;
  const Timed timed(Phase::kUpdate);
  for (const auto& [learner, own] : std::views::zip(learners_, result.learners)) {
    if (own && own->changed_weights()) {
      validator_.update_averages(learner);
      mean_teachers_.update(learner);
    }
  }
  return result;
}

void StageRun::watch_for_divergence(const StepResult& result, const Moment& moment) {
  const bool ends_stage = is_done();
  give_up_unless(active(), moment,
                 [&](size_t place) { guards_[place].observe(*result.learners[place], moment, ends_stage); });
}

void StageRun::check_weights(const Moment& moment) {
  give_up_unless(places_of([&](const Learner& each) { return !has_diverged(each); }), moment,
                 [&](size_t place) { guards_[place].check_weights(moment); });
}

std::vector<Score> StageRun::validate() {
  std::vector<Score> scores;
  validator_.take_over_leaders_statistics();
  for (const size_t place : active()) {
    const Learner& learner = learners_[place];
    if (!guards_[place].is_in_doubt()) {
      std::ranges::move(validator_.validate(learner), std::back_inserter(scores));
    }
    if (validator_.has_stalled(learner) && !learner.name.empty()) {
      log_info("{} stops early: its scores no longer improve", learner.name);
    }
  }
  progress_.skip_pause();
  return scores;
}

bool StageRun::is_due_for_validation() const {
  return !stage_.validation.scorers.empty() &&
         (steps_done_ % stage_.validation.every_steps == 0 || is_done());
}

bool StageRun::is_in_doubt() const {
  const std::vector<size_t> places = active();
  return !places.empty() &&
         std::ranges::all_of(places, [&](size_t place) { return guards_[place].is_in_doubt(); });
}

NamedTensors StageRun::state() const {
  NamedTensors state = step_.state();
  state.merge(validator_.state());
  for (const DivergenceGuard& guard : guards_) {
    guard.save(state);
  }
  mean_teachers_.save(state);
  progress_.save(state);
  return state;
}

void StageRun::restore(const NamedTensors& state, int64_t saved_steps) {
  steps_done_ = saved_steps;
  step_.restore(state);
  validator_.restore(state);
  for (DivergenceGuard& guard : guards_) {
    guard.restore(state);
  }
  mean_teachers_.restore(state);
  progress_.restore(state);
}

}  // namespace retort
