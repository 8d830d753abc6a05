#include "losses/loss.h"
#include "losses/losses.h"
#include "nn/same_size_convolution.h"
#include "nn/simple_layers.h"

namespace retort {
namespace {

class RandomMask : public Layer {
 public:
  RandomMask(double share, bool masks_channels)
      : Layer("RandomMask"), share_(share), masks_channels_(masks_channels) {}

  at::Tensor compute(const Tensors& inputs, const LayerCall& call) const override {
    const at::Tensor& map = inputs[0];
    if (!call.training || share_ == 0) {
      return map;
    }
    const Shape shape = masks_channels_ ? Shape{map.size(0), map.size(1), 1, 1}
                                        : Shape{map.size(0), 1, map.size(2), map.size(3)};
    return map * at::empty(shape, map.options()).bernoulli_(1 - share_, call.generator());
  }

 private:
  double share_;
  bool masks_channels_;
};

// Yang et al. (2022). From a random part of the input, two convolutions must generate the whole target.
class MaskedGeneration : public Loss {
  void declare_own(Keys& keys) override {
    keys.optional("mask_ratio", share_, "the share that is masked").at_least(0).below(1);
    keys.optional("mask", mask_, "what is masked").one_of({"pixels", "channels"});
  }

  bool depends_on_batch() const override { return share_ > 0; }

  HookedPair connect(HookedPair pair, const Heads& heads) override {
    const auto [input, target] = heads.with_equal_widths(heads.as_equal_maps(pair));
    const ConvOptions convolution =
        same_size(input.info().channels(), input.info().channels(), 3, /*bias=*/true);
    const Value masked =
        heads.run("mask", std::make_shared<RandomMask>(share_, mask_ == "channels"), {input});
    auto generator = std::make_shared<Sequential>();
    generator->append<Conv2d>(convolution);
    generator->append<ReLU>();
    generator->append<Conv2d>(convolution);
    return {heads.run("generator", generator, {masked}), target};
  }

  at::Tensor unreduced(const LossPair& /*pair*/, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& /*call*/) const override {
    return at::mse_loss(input, target, at::Reduction::None).sum({1, 2, 3});
  }

  double share_ = 0.5;
  std::string mask_ = "pixels";
};

}  // namespace

void register_mgd(Registry& registry) {
  registry.add<MaskedGeneration>(
      "mgd", "Masked generative distillation: generates the target from a part of the input");
}

}  // namespace retort
