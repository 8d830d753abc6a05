#include "losses/formulas.h"
#include "losses/losses.h"
#include "losses/softened_loss.h"
#include "nn/simple_layers.h"

namespace retort {
namespace {

enum class Direction : uint8_t { kForward, kReverse, kSymmetric, kJensenShannon };

// Hinton, Vinyals and Dean (2015): T^2 * KL(softmax(target / T) || softmax(input / T)), summed over classes;
// and the same with other divergences.
class KnowledgeDistillation : public SoftenedLoss {
 public:
  explicit KnowledgeDistillation(Direction direction) : direction_(direction) {}

 private:
  void declare_own(Keys& keys) override {
    SoftenedLoss::declare_own(keys);
    keys.optional("standardize", standardizes_,
                  "whether each sample's scores first get mean 0 and deviation 1");
    keys.optional("ensemble", ensemble_,
                  "a weight for each target: their probabilities are then averaged into one")
        .above(0);
    keys.check(ensemble_.empty() || (inputs.size() == 1 && ensemble_.size() == targets.size()), "ensemble",
               "an ensemble needs one input, and a weight for each target");
  }

  bool softens_target() const override { return direction_ == Direction::kForward && !standardizes_; }

  // An ensemble's scores come side by side, as one target.
  std::vector<HookedPair> connect_all(const std::vector<HookedPair>& pairs, const Heads& heads) override {
    if (ensemble_.empty()) {
      return pairs;
    }
    Values members;
    for (const auto& [input, target] : pairs) {
      SoftenedLoss::prepare({input.info(), target.info()});
      members.push_back(target);
    }
    const auto join = [axis = members.front().info().channel_axis()](const Tensors& scores) {
      return at::cat(scores, axis);
    };
    return {{pairs.front().input,
             heads.run("ensemble", std::make_shared<Function>("Concatenate", join), members)}};
  }

  void prepare(const LossPair& pair) override {
    if (ensemble_.empty()) {
      SoftenedLoss::prepare(pair);
    }
  }

  at::Tensor unreduced(const LossPair& pair, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& call) const override {
    const at::Tensor& t = temperature(call);
    const int64_t axis = pair.input.channel_axis();
    const at::Tensor wanted = ensemble_.empty() ? soften(target, t, axis) : soften_ensemble(target, t, axis);
    return divergence(wanted, soften(input, t, axis), axis) * (t * t);
  }

  at::Tensor soften(const at::Tensor& scores, const at::Tensor& temperature, int64_t axis) const {
    if (!standardizes_) {
      return log_probabilities(scores / temperature, axis);
    }
    // Sun et al. (2024).
    const at::Tensor standard =
        unit(scores - scores.mean(axis, /*keepdim=*/true), axis) * std::sqrt(scores.size(axis) - 1);
    return log_probabilities(standard / temperature, axis);
  }

  at::Tensor soften_ensemble(const at::Tensor& scores, const at::Tensor& temperature, int64_t axis) const {
    const double total = std::ranges::fold_left(ensemble_, 0.0, std::plus());
    Tensors weighted;
    for (const auto& [member, share] :
         std::views::zip(scores.chunk(std::ssize(ensemble_), axis), ensemble_)) {
      weighted.push_back(soften(member, temperature, axis) + std::log(share / total));
    }
    return at::stack(weighted).logsumexp(0);
  }

  at::Tensor divergence(const at::Tensor& wanted, const at::Tensor& given, int64_t axis) const {
    switch (direction_) {
      case Direction::kForward:
        return kl_divergence(wanted, given, axis);
      case Direction::kReverse:
        return kl_divergence(given, wanted, axis);
      case Direction::kSymmetric:
        return (kl_divergence(wanted, given, axis) + kl_divergence(given, wanted, axis)) / 2;
      case Direction::kJensenShannon:
        const at::Tensor middle = at::logaddexp(wanted, given) - std::numbers::ln2;
        return (kl_divergence(wanted, middle, axis) + kl_divergence(given, middle, axis)) / 2;
    }
    std::unreachable();
  }

  Direction direction_;
  bool standardizes_ = false;
  std::vector<double> ensemble_;
};

}  // namespace

void register_kd(Registry& registry) {
  registry.add<KnowledgeDistillation>("kd", "T^2 times the KL divergence from the target's softened scores",
                                      Direction::kForward);
  registry.add<KnowledgeDistillation>("reverse_kl", "Like kd, with the divergence the other way round",
                                      Direction::kReverse);
  registry.add<KnowledgeDistillation>("symmetric_kl", "The mean of kd and reverse_kl", Direction::kSymmetric);
  registry.add<KnowledgeDistillation>("jensen_shannon", "Like kd, with the Jensen-Shannon divergence",
                                      Direction::kJensenShannon);
}

}  // namespace retort
