#include "losses/loss.h"
#include "losses/losses.h"
#include "nn/same_size_convolution.h"
#include "nn/simple_layers.h"

namespace retort {
namespace {

class ChannelVariances : public Sequential {
 public:
  ChannelVariances(int64_t channels, double first_variance)
      : before_softplus_(add_parameter("before_softplus",
                                       at::full({channels}, inverse_softplus(first_variance - kFloor)))) {}

  at::Tensor values() const { return at::softplus(before_softplus_) + kFloor; }

  static constexpr double kFloor = 1e-5;

 private:
  static double inverse_softplus(double value) { return value + std::log(-std::expm1(-value)); }

  at::Tensor before_softplus_;
};

// Ahn, Hu, Damianou, Lawrence and Dai (2019): the target's negative log-likelihood under a Gaussian, whose
// mean is predicted from the input and whose variance is learnt for each channel.
class VariationalInformation : public Loss {
  void declare_own(Keys& keys) override {
    keys.optional("initial_variance", first_variance_, "each channel's variance at the start")
        .above(ChannelVariances::kFloor);
  }

  HookedPair connect(HookedPair pair, const Heads& heads) override {
    const auto [input, target] = heads.as_equal_maps(pair);
    const int64_t width = target.info().channels();
    heads.keep("variance",
               variances_.emplace_back(std::make_shared<ChannelVariances>(width, first_variance_)));
    auto regressor = std::make_shared<Sequential>();
    regressor->append<Conv2d>(same_size(input.info().channels(), width, 1, /*bias=*/false));
    for (int layer = 0; layer < 2; ++layer) {
      regressor->append<ReLU>();
      regressor->append<Conv2d>(same_size(width, width, 1, /*bias=*/false));
    }
    return {heads.run("regressor", regressor, {input}), target};
  }

  at::Tensor unreduced(const LossPair& pair, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& /*call*/) const override {
    const at::Tensor variances = variances_.at(pair.index)->values();
    return (at::mse_loss(input, target, at::Reduction::None).mean({2, 3}) / variances + variances.log()) / 2;
  }

  double first_variance_ = 5;
  std::vector<std::shared_ptr<ChannelVariances>> variances_;
};

}  // namespace

void register_vid(Registry& registry) {
  registry.add<VariationalInformation>(
      "vid", "Variational information distillation: a Gaussian likelihood with learnt variances");
}

}  // namespace retort
