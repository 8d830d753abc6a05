#include "train/loss_means.h"

#include "core/dotted_names.h"
#include "optim/saved_state.h"

namespace retort {

LossMeans::LossMeans(const Learner& learner) : learner_(learner) { clear(); }

void LossMeans::add(const std::optional<LearnerResult>& result) {
  has_stopped_ = !result;
  if (result && std::isfinite(result->losses.total)) {
    ++finite_steps_;
    sums_.total += result->losses.total;
    for (size_t term = 0; term < sums_.terms.size(); ++term) {
      sums_.terms[term].second += result->losses.terms[term].second;
    }
  }
}

void LossMeans::clear() {
  finite_steps_ = 0;
  sums_ = {};
  for (const auto& term : learner_.objective->losses()) {
    sums_.terms.emplace_back(term.name, 0);
  }
}

std::optional<LossValues> LossMeans::mean() const {
  if (has_stopped_ && finite_steps_ == 0) {
    return std::nullopt;
  }
  const double steps = finite_steps_ > 0 ? static_cast<double>(finite_steps_) : NAN;
  LossValues means = sums_;
  means.total /= steps;
  for (auto& [name, sum] : means.terms) {
    sum /= steps;
  }
  return means;
}

NamedTensors LossMeans::state() const {
  NamedTensors state{{"finite_steps", count_tensor(finite_steps_)}, {"loss", number_tensor(sums_.total)}};
  for (const auto& [name, sum] : sums_.terms) {
    state[join_path("losses", name)] = number_tensor(sum);
  }
  return state;
}

void LossMeans::save(NamedTensors& state) const {
  insert_with_prefix(state, learner_.state_name("progress"), this->state());
}

void LossMeans::restore(const NamedTensors& state) {
  const NamedTensors saved = learner_.saved(state, "progress");
  // A fork may have other terms, and then starts its first record afresh.
  if (!std::ranges::equal(saved | std::views::keys, this->state() | std::views::keys)) {
    return;
  }
  finite_steps_ = saved_count(saved, "finite_steps");
  sums_.total = saved_number(saved, "loss");
  for (auto& [name, sum] : sums_.terms) {
    sum = saved_number(saved, join_path("losses", name));
  }
}

}  // namespace retort
