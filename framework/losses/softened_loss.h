#pragma once

#include "losses/loss.h"

namespace retort {

// A loss on scores that a temperature softens.
class SoftenedLoss : public Loss {
 protected:
  explicit SoftenedLoss(double temperature = 1) : temperature_(temperature) {}

  void declare_own(Keys& keys) override {
    keys.optional("temperature", temperature_, "T, by which the scores are divided");
    keys.check(temperature_.lowest() > 0, "temperature", "must be above 0");
  }
  void prepare(const LossPair& pair) override { pair.require_class_scores(type); }

  const at::Tensor& temperature(const LossCall& call) const { return call.value_of(temperature_); }

 private:
  ScheduledNumber temperature_;
};

// For each score, whether it is the labelled class's. A position whose label is ignored has no such score.
inline at::Tensor is_labelled_class(const LossPair& pair, const LossCall& call) {
  const at::Tensor& labels = call.batch->at("labels");
  const int64_t axis = pair.input.channel_axis();
  return (labels.unsqueeze(-1) == at::arange(pair.input.channels(), labels.options())).movedim(-1, axis);
}

}  // namespace retort
