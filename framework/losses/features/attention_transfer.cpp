#include "losses/loss.h"
#include "losses/losses.h"

namespace retort {
namespace {

constexpr double kSmallestNorm = 1e-12;

// Zagoruyko and Komodakis (2017). A feature map's attention is its squared activations, pooled over
// channels and scaled to unit length over the pixels.
class AttentionTransfer : public Loss {
  void declare_own(Keys& keys) override {
    keys.optional("mode", mode_, "code: the maps' mean squared difference; paper: their Euclidean distance")
        .one_of({"code", "paper"});
  }

  HookedPair connect(HookedPair pair, const Heads& heads) override { return heads.as_equal_maps(pair); }

  void prepare(const LossPair& pair) override { pair.require_several_pixels(type); }

  at::Tensor unreduced(const LossPair& /*pair*/, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& /*call*/) const override {
    const at::Tensor difference = attention(input) - attention(target);
    return mode_ == "code" ? difference.square() : at::linalg_vector_norm(difference, 2, 1);
  }

  static at::Tensor attention(const at::Tensor& features) {
    const at::Tensor map = features.square().mean(1).flatten(1);
    return map / at::linalg_vector_norm(map, 2, 1, /*keepdim=*/true).clamp_min(kSmallestNorm);
  }

  std::string mode_ = "code";
};

}  // namespace

void register_attention_transfer(Registry& registry) {
  registry.add<AttentionTransfer>("attention_transfer", "Matches where two feature maps are active");
}

}  // namespace retort
