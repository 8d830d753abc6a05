#include "losses/loss.h"
#include "losses/losses.h"

namespace retort {
namespace {

class Distance : public Loss {
 public:
  explicit Distance(bool squared) : squared_(squared) {}

 private:
  void declare_own(Keys& keys) override { declare_reduction(keys); }

  void prepare(const LossPair& pair) override { pair.require_same_shape(); }

  at::Tensor unreduced(const LossPair& /*pair*/, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& /*call*/) const override {
    return squared_ ? at::mse_loss(input, target, at::Reduction::None) : (input - target).abs();
  }

  bool squared_;
};

}  // namespace

void register_distances(Registry& registry) {
  registry.add<Distance>("mse", "The mean squared difference, as in FitNet's hints", true);
  registry.add<Distance>("l1", "The mean absolute difference", false);
}

}  // namespace retort
