#include "losses/loss.h"
#include "losses/losses.h"
#include "nn/same_size_convolution.h"

namespace retort {
namespace {

// Heo, Lee, Yun and Choi (2019). Each neuron should fire where the target's does, by a margin.
class ActivationBoundaries : public Loss {
  void declare_own(Keys& keys) override {
    keys.optional("margin", margin_, "how far past zero the input should be").above(0);
  }

  HookedPair connect(HookedPair pair, const Heads& heads) override {
    auto [input, target] = heads.as_equal_maps(pair);
    if (const int64_t from = input.info().channels(), to = target.info().channels(); from != to) {
      input = heads.run("connector", with_batch_norm(same_size(from, to, 1, /*bias=*/false)), {input});
    }
    return {input, target};
  }

  at::Tensor unreduced(const LossPair& /*pair*/, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& /*call*/) const override {
    const at::Tensor nearest_wanted =
        at::where(target > 0, input.detach().clamp_min(margin_), input.detach().clamp_max(-margin_));
    return at::mse_loss(input, nearest_wanted, at::Reduction::None).sum({1, 2, 3});
  }

  double margin_ = 1;
};

}  // namespace

void register_activation_boundaries(Registry& registry) {
  registry.add<ActivationBoundaries>("activation_boundaries",
                                     "A squared hinge on which neurons fire, before the ReLU");
}

}  // namespace retort
