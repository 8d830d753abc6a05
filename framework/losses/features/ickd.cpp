#include "losses/formulas.h"
#include "losses/loss.h"
#include "losses/losses.h"
#include "nn/same_size_convolution.h"

namespace retort {
namespace {

// Liu et al. (2021): matches how the channels correlate within each sample.
class InterChannelCorrelation : public Loss {
  HookedPair connect(HookedPair pair, const Heads& heads) override {
    const auto [input, target] = heads.as_maps(pair);
    const ConvOptions embedding =
        same_size(input.info().channels(), target.info().channels(), 1, /*bias=*/false);
    return {heads.run("embedding", with_batch_norm(embedding), {input}), target};
  }

  at::Tensor unreduced(const LossPair& /*pair*/, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& /*call*/) const override {
    return (unit(gram(input.flatten(2)), 2) - unit(gram(target.flatten(2)), 2)).square().sum(2);
  }
};

}  // namespace

void register_ickd(Registry& registry) {
  registry.add<InterChannelCorrelation>(
      "ickd", "Inter-channel correlation: matches each sample's products of channels");
}

}  // namespace retort
