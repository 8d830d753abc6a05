#include "losses/formulas.h"
#include "losses/losses.h"
#include "losses/softened_loss.h"

namespace retort {
namespace {

// Shu, Liu, Gao, Yan and Shen (2021): KD in which each channel is a distribution over the pixels.
class ChannelWise : public SoftenedLoss {
  HookedPair connect(HookedPair pair, const Heads& heads) override {
    return heads.with_equal_widths(heads.as_equal_maps(pair));
  }

  void prepare(const LossPair& pair) override { pair.require_several_pixels(type); }

  at::Tensor unreduced(const LossPair& /*pair*/, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& call) const override {
    return softened_kl(input.flatten(2), target.flatten(2), temperature(call), 2);
  }
};

}  // namespace

void register_cwd(Registry& registry) {
  registry.add<ChannelWise>("cwd", "Channel-wise distillation: kd over each channel's pixels");
}

}  // namespace retort
