#include "losses/formulas.h"
#include "losses/losses.h"
#include "losses/softened_loss.h"

namespace retort {
namespace {

// Zhou et al. (2021). A sample counts for less where the input already fits its label better than the target.
class WeightedSoftLabels : public SoftenedLoss {
 public:
  WeightedSoftLabels() : SoftenedLoss(4) {}

 private:
  bool goes_by_labels(const LossPair& /*pair*/) const override { return true; }

  void prepare(const LossPair& pair) override {
    pair.require_class_scores(type);
    pair.require_class_labels(type);
  }

  at::Tensor unreduced(const LossPair& pair, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& call) const override {
    constexpr double kEpsilon = 1e-7;
    const at::Tensor& t = temperature(call);
    const int64_t axis = pair.input.channel_axis();
    const at::Tensor is_label = is_labelled_class(pair, call);
    const auto label_loss = [&](const at::Tensor& scores) {
      return -(log_probabilities(scores.detach(), axis) * is_label).sum(axis);
    };
    const at::Tensor weights = 1 - (-label_loss(input) / (label_loss(target) + kEpsilon)).exp();
    return -weights * ((target / t).softmax(axis) * log_probabilities(input / t, axis)).sum(axis) * (t * t);
  }
};

}  // namespace

void register_wsl(Registry& registry) {
  registry.add<WeightedSoftLabels>(
      "wsl", "Weighted soft labels: less weight where the input already beats the target");
}

}  // namespace retort
