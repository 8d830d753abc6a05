#include "losses/features/batch_standardization.h"
#include "losses/loss.h"
#include "losses/losses.h"
#include "nn/weighted_layers.h"

namespace retort {
namespace {

// Miles and Mikolajczyk (2024): a projector, batch statistics, and a soft maximum of the differences.
class ProjectorDistillation : public Loss {
  void declare_own(Keys& keys) override {
    keys.optional("exponent", exponent_, "the power of the differences").at_least(1).at_most(16);
  }

  bool depends_on_batch() const override { return true; }

  HookedPair connect(HookedPair pair, const Heads& heads) override {
    const auto [input, target] = heads.as_vectors(pair);
    return {heads.run("projector",
                      std::make_shared<Linear>(input.info().channels(), target.info().channels()), {input}),
            target};
  }

  at::Tensor unreduced(const LossPair& /*pair*/, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& /*call*/) const override {
    constexpr double kEpsilon = 1e-4;
    const at::Tensor difference =
        standardize_over_batch(input, kEpsilon) - standardize_over_batch(target, kEpsilon);
    const at::Tensor total = difference.abs().pow(exponent_).sum();
    return at::where(total == 0, 1, total).log().expand({input.size(0)});  // One sample has no differences.
  }

  double exponent_ = 4;
};

}  // namespace

void register_srd(Registry& registry) {
  registry.add<ProjectorDistillation>(
      "srd", "The log of the summed differences between projected, standardised features");
}

}  // namespace retort
