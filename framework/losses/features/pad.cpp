#include "losses/features/batch_standardization.h"
#include "losses/loss.h"
#include "losses/losses.h"
#include "nn/simple_layers.h"
#include "nn/weighted_layers.h"

namespace retort {
namespace {

class LogVarianceNorm : public Layer {
 public:
  explicit LogVarianceNorm(int64_t features)
      : Layer("BatchNorm1d"),
        weight_(add_parameter("weight", at::ones({features}))),
        bias_(add_parameter("bias", at::zeros({features}))) {}

  at::Tensor compute(const Tensors& inputs, const LayerCall& /*call*/) const override {
    return standardize_over_batch(inputs[0].to(at::kFloat), 1e-5) * weight_ + bias_;
  }
  bool is_norm() const override { return true; }

 private:
  at::Tensor weight_;
  at::Tensor bias_;
};

// Zhang et al. (2020): a squared distance in which the input predicts how uncertain each of its features is.
class PrimeAware : public Loss {
  bool depends_on_batch() const override { return true; }

  // The input becomes the features and their log variances, side by side.
  HookedPair connect(HookedPair pair, const Heads& heads) override {
    auto [input, target] = heads.as_vectors(pair);
    const int64_t width = target.info().channels();
    if (input.info().channels() != width) {
      input = heads.run("align", std::make_shared<Linear>(input.info().channels(), width), {input});
    }
    auto estimator = std::make_shared<Sequential>();
    estimator->append<Linear>(width, width);
    estimator->append<LogVarianceNorm>(width);
    const auto join =
        std::make_shared<Function>("Concatenate", [](const Tensors& both) { return at::cat(both, 1); });
    return {heads.run("join", join, {input, heads.run("variance", estimator, {input})}), target};
  }

  at::Tensor unreduced(const LossPair& /*pair*/, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& /*call*/) const override {
    constexpr double kLeastVariance = 1e-6;
    const Tensors halves = input.chunk(2, 1);
    return (halves[0] - target).square() / (halves[1].exp() + kLeastVariance) + halves[1];
  }
};

}  // namespace

void register_pad(Registry& registry) {
  registry.add<PrimeAware>(
      "pad", "Prime-aware adaptive distillation: a squared distance, weighted by predicted variances");
}

}  // namespace retort
