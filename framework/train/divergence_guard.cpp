#include "train/divergence_guard.h"

#include "core/log.h"
#include "optim/saved_state.h"

namespace retort {
namespace {

// Enough for fp16's loss scale to fall from its start to well below 1.
constexpr int64_t kMostSkippedInARow = 25;

std::string culprit(const LearnerResult& result) {
  std::vector<std::string> terms;
  for (const auto& [name, value] : result.losses.terms) {
    if (!std::isfinite(value)) {
      terms.push_back(fmt::format("the loss '{}' is {}", name, std::isnan(value) ? "NaN" : "infinite"));
    }
  }
  return terms.empty() ? "a gradient or running statistic is not finite"
                       : fmt::format("{}", fmt::join(terms, " and "));
}

}  // namespace

Divergence DivergenceGuard::diverged(const Moment& moment, const std::string& cause) const {
  return Divergence{
      fmt::format("{}stage '{}' diverged at step {}: {}\n  earlier checkpoints are intact; try a lower "
                  "rate or `max_grad_norm`, and check the data for NaN",
                  learner_.name.empty() ? "" : learner_.name + " in ", moment.stage, moment.step, cause)};
}

void DivergenceGuard::observe(const LearnerResult& result, const Moment& moment, bool ends_stage) {
  skipped_ = result.applied ? 0 : skipped_ + 1;
  faults_ = result.applied || result.overflowed ? 0 : faults_ + 1;
  if (skipped_ >= kMostSkippedInARow || (ends_stage && (is_in_doubt() || faults_ == stage_.length.steps))) {
    throw diverged(moment, fmt::format("{}, and the last {} steps were left out", culprit(result), skipped_));
  }
  const std::string whose = learner_.name.empty() ? "the" : learner_.name + "'s";
  const std::string update = whose + (result.applied_in_part ? " update of some optimizers" : " update");
  if (faults_ == 1) {
    log_warning(fmt::format("step {}: {}, so {} is left out", moment.step, culprit(result), update));
  } else if (result.overflowed) {
    log_info("step {}: the gradients overflow fp16, so {} is left out and the loss scale halved", moment.step,
             update);
  }
  if (ends_stage && skipped_ == stage_.length.steps) {
    log_warning(fmt::format("stage '{}' ended before {} loss scale fitted fp16: no step was applied in full",
                            moment.stage, learner_.name.empty() ? "its" : whose));
  }
}

void DivergenceGuard::check_weights(const Moment& moment) const {
  for (const TrainableTensor& trainable : learner_.trainable) {
    if (!std::isfinite(trainable.tensor.detach().sum().item<double>())) {
      throw diverged(moment, fmt::format("{} is not finite", trainable.name));
    }
  }
}

void DivergenceGuard::save(NamedTensors& state) const {
  insert_with_prefix(state, learner_.state_name("guard"),
                     {{"skipped", count_tensor(skipped_)}, {"faults", count_tensor(faults_)}});
}

void DivergenceGuard::restore(const NamedTensors& state) {
  if (const NamedTensors saved = learner_.saved(state, "guard"); !saved.empty()) {
    skipped_ = saved_count(saved, "skipped");
    faults_ = saved_count(saved, "faults");
  }
}

}  // namespace retort
