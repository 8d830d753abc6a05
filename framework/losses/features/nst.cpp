#include "losses/formulas.h"
#include "losses/loss.h"
#include "losses/losses.h"

namespace retort {
namespace {

// Huang and Wang (2017): the squared maximum mean discrepancy between two sets of channels, each scaled to
// unit length over the pixels, under the kernel (x . y)^2.
class NeuronSelectivity : public Loss {
  HookedPair connect(HookedPair pair, const Heads& heads) override { return heads.as_equal_maps(pair); }

  void prepare(const LossPair& pair) override { pair.require_several_pixels(type); }

  at::Tensor unreduced(const LossPair& /*pair*/, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& /*call*/) const override {
    const at::Tensor given = unit(input.flatten(2), 2);
    const at::Tensor wanted = unit(target.flatten(2), 2);
    const auto mean_kernel = [](const at::Tensor& left, const at::Tensor& right) {
      return left.bmm(right.mT()).square().mean({1, 2});
    };
    return mean_kernel(given, given) + mean_kernel(wanted, wanted) - 2 * mean_kernel(given, wanted);
  }
};

}  // namespace

void register_nst(Registry& registry) {
  registry.add<NeuronSelectivity>(
      "nst", "Neuron selectivity transfer: matches the distribution of the channels' patterns");
}

}  // namespace retort
