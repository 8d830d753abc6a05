#include "losses/loss.h"
#include "losses/losses.h"

namespace retort {
namespace {

// Hinton, Vinyals and Dean (2015): T^2 * KL(softmax(target / T) || softmax(input / T)), summed over classes.
class KnowledgeDistillation : public Loss {
  void declare_own(Keys& keys) override {
    keys.optional("temperature", temperature_, "T, which softens both distributions");
    keys.check(temperature_.lowest() > 0, "temperature", "must be above 0");
  }

  bool softens_target() const override { return true; }

  void prepare(const LossPair& pair) override {
    pair.require_same_shape();
    if (pair.input.channels() < 2) {
      throw Mistake("kd needs two classes or more, since a softmax over one is constant",
                    "`mse` compares single scores");
    }
  }

  at::Tensor unreduced(const LossPair& pair, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& call) const override {
    const at::Tensor& temperature = call.value_of(temperature_);
    const int64_t axis = pair.input.channel_axis();
    // The floor keeps a class that was ruled out with -inf from giving 0 * inf.
    const auto log_probabilities = [&](const at::Tensor& scores) {
      return at::log_softmax(scores / temperature, axis).clamp_min(std::numeric_limits<float>::lowest());
    };
    const at::Tensor wanted = log_probabilities(target);
    return (wanted.exp() * (wanted - log_probabilities(input))).sum(axis) * (temperature * temperature);
  }

  ScheduledNumber temperature_ = 1;
};

}  // namespace

void register_kd(Registry& registry) {
  registry.add<KnowledgeDistillation>("kd", "T^2 times the KL divergence from the target's softened scores");
}

}  // namespace retort
