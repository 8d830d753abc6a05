#include "losses/formulas.h"
#include "losses/losses.h"
#include "losses/softened_loss.h"

namespace retort {
namespace {

// Huang, You, Wang, Qian and Xu (2022). The probabilities need only correlate with the target's: over the
// classes of each sample, and over the samples of each class.
class Dist : public SoftenedLoss {
  void declare_own(Keys& keys) override {
    SoftenedLoss::declare_own(keys);
    keys.optional("beta", beta_, "the weight of each sample's correlation").at_least(0);
    keys.optional("gamma", gamma_, "the weight of each class's correlation").at_least(0);
  }

  bool depends_on_batch() const override { return gamma_ > 0; }

  void prepare(const LossPair& pair) override {
    pair.require_class_scores(type, /*fewest_classes=*/3);
    pair.require_no_padding(type);
  }

  at::Tensor unreduced(const LossPair& pair, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& call) const override {
    const at::Tensor& t = temperature(call);
    const auto rows_of_probabilities = [&](const at::Tensor& scores) {
      return (scores / t).movedim(pair.input.channel_axis(), -1).flatten(0, -2).softmax(1);
    };
    const at::Tensor given = rows_of_probabilities(input);
    const at::Tensor wanted = rows_of_probabilities(target);
    return (beta_ * (1 - correlation(given, wanted, 1)) +
            gamma_ * (1 - correlation(given, wanted, 0).mean())) *
           (t * t);
  }

  double beta_ = 1;
  double gamma_ = 1;
};

}  // namespace

void register_dist(Registry& registry) {
  registry.add<Dist>("dist", "DIST: one minus the correlation of the probabilities, by sample and by class");
}

}  // namespace retort
