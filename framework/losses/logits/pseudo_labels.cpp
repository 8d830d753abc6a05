#include "losses/formulas.h"
#include "losses/losses.h"
#include "losses/softened_loss.h"

namespace retort {
namespace {

// Cross-entropy against the target's guesses, where it is sure enough of them.
class PseudoLabels : public SoftenedLoss {
  void declare_own(Keys& keys) override {
    keys.optional("hard", is_hard_, "whether a label is the target's best class, or softmax(target / T)");
    SoftenedLoss::declare_own(keys);
    keys.optional("threshold", threshold_, "leaves out samples whose best class has a lower probability")
        .at_least(0)
        .at_most(1);
    keys.optional("quantile", quantile_,
                  "leaves out this share of each batch: those whose scores span the least")
        .at_least(0)
        .below(1);
    keys.check(threshold_ == 0 || quantile_ == 0, "quantile", "give 'threshold' or 'quantile', not both");
    keys.check(!is_hard_ || !keys.given("temperature"), "temperature",
               "only soft labels have one; add `hard: false`");
    keys.check(detach, "detach", "labels get no gradient");
  }

  bool depends_on_batch() const override { return quantile_ > 0; }

  void prepare(const LossPair& pair) override {
    pair.require_class_scores(type);
    if (quantile_ > 0) {
      pair.require_no_padding("a quantile");
    }
  }

  at::Tensor unreduced(const LossPair& pair, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& call) const override {
    const int64_t axis = pair.input.channel_axis();
    const at::Tensor given = log_probabilities(input, axis);
    const at::Tensor matches = is_hard_ ? given.gather(axis, target.argmax(axis, /*keepdim=*/true))
                                        : given * (target / temperature(call)).softmax(axis);
    return -matches.sum(axis) * weights(target, axis);
  }

  // As FixMatch does, a threshold still divides by all the samples. As GIFT does, a quantile divides by those
  // kept.
  at::Tensor weights(const at::Tensor& target, int64_t axis) const {
    if (quantile_ == 0) {
      return target.softmax(axis).amax(axis) >= threshold_;
    }
    const at::Tensor spans = target.amax(axis) - target.amin(axis);
    const at::Tensor kept = (spans >= at::quantile(spans, quantile_)).to(at::kFloat);
    return kept / kept.mean();
  }

  bool is_hard_ = true;
  double threshold_ = 0;
  double quantile_ = 0;
};

}  // namespace

void register_pseudo_labels(Registry& registry) {
  registry.add<PseudoLabels>(
      "pseudo_labels", "Cross-entropy against the target's hard or soft guesses, with a confidence filter");
}

}  // namespace retort
