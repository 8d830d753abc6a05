#include "losses/formulas.h"
#include "losses/loss.h"
#include "losses/losses.h"

namespace retort {
namespace {

// What DIST+ (Huang et al., 2025) adds to DIST: the correlation over the channels of each pixel, and over the
// pixels of the channels' sum.
class DistFeatures : public Loss {
  void declare_own(Keys& keys) override {
    keys.optional("iota", iota_, "the weight of the correlation over channels").at_least(0);
    keys.optional("kappa", kappa_, "the weight of the correlation over pixels").at_least(0);
  }

  HookedPair connect(HookedPair pair, const Heads& heads) override {
    return heads.with_equal_widths(heads.as_equal_maps(pair));
  }

  at::Tensor unreduced(const LossPair& /*pair*/, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& /*call*/) const override {
    return iota_ * (1 - correlation(input, target, 1).mean({1, 2})) +
           kappa_ * (1 - correlation(input.sum(1).flatten(1), target.sum(1).flatten(1), 1));
  }

  double iota_ = 1;
  double kappa_ = 1;
};

}  // namespace

void register_dist_features(Registry& registry) {
  registry.add<DistFeatures>("dist_features",
                             "DIST+: one minus the correlation of two feature maps, by pixel and by sample");
}

}  // namespace retort
