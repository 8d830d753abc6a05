#include "losses/formulas.h"
#include "losses/losses.h"
#include "losses/softened_loss.h"

namespace retort {
namespace {

// Zhao, Cui, Song, Qiu and Liang (2022). KD falls into two parts, which here get a weight each: the labelled
// class against all the others, and those others among themselves.
class DecoupledDistillation : public SoftenedLoss {
 public:
  DecoupledDistillation() : SoftenedLoss(4) {}

 private:
  struct Parts {
    // Log probabilities: of the labelled class and of the rest; and of each class within the rest.
    at::Tensor binary;
    at::Tensor others;
  };

  void declare_own(Keys& keys) override {
    SoftenedLoss::declare_own(keys);
    keys.optional("alpha", alpha_, "the weight of the labelled class against the others").at_least(0);
    keys.optional("beta", beta_, "the weight of the other classes among themselves").at_least(0);
  }

  bool goes_by_labels(const LossPair& /*pair*/) const override { return true; }

  void prepare(const LossPair& pair) override {
    pair.require_class_scores(type, /*fewest_classes=*/3);
    pair.require_class_labels(type);
  }

  at::Tensor unreduced(const LossPair& pair, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& call) const override {
    const at::Tensor& t = temperature(call);
    const int64_t axis = pair.input.channel_axis();
    const at::Tensor is_label = is_labelled_class(pair, call);
    const Parts wanted = split(target / t, is_label, axis);
    const Parts given = split(input / t, is_label, axis);
    return (alpha_ * kl_divergence(wanted.binary, given.binary, axis) +
            beta_ * kl_divergence(wanted.others, given.others, axis)) *
           (t * t) * is_label.any(axis);
  }

  static Parts split(const at::Tensor& scores, const at::Tensor& is_label, int64_t axis) {
    const at::Tensor others = scores.masked_fill(is_label, -std::numeric_limits<float>::infinity());
    const at::Tensor own = at::where(is_label, scores, 0).sum(axis, /*keepdim=*/true);
    return {log_probabilities(at::cat({own, others.logsumexp(axis, /*keepdim=*/true)}, axis), axis),
            log_probabilities(others, axis)};
  }

  double alpha_ = 1;
  double beta_ = 8;
};

}  // namespace

void register_dkd(Registry& registry) {
  registry.add<DecoupledDistillation>("dkd",
                                      "Decoupled KD: the labelled class and the others, weighted apart");
}

}  // namespace retort
