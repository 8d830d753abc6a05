#include "losses/loss.h"
#include "losses/losses.h"
#include "nn/recorder.h"
#include "nn/same_size_convolution.h"
#include "nn/simple_layers.h"

namespace retort {
namespace {

// The BatchNorm that makes a value, or that ends the residual branch which does.
std::shared_ptr<const BatchNorm> batch_norm_of(Value value) {
  const std::vector<Node>& nodes = value.recorder->graph().nodes;
  const Node& node = nodes[value.id];
  for (const ValueId id : node.layer_as<Add>() != nullptr ? node.inputs : std::vector{value.id}) {
    if (auto norm = std::dynamic_pointer_cast<const BatchNorm>(nodes[id].layer)) {
      return norm;
    }
  }
  throw Mistake("ofd takes its margins from a BatchNorm, and none makes this target",
                "name the input of the ReLU after one, as in teacher.layer1.-1.relu#1@input");
}

// For each channel, the mean of its negative values, if they are normal as the BatchNorm says.
at::Tensor margins_of(const BatchNorm& norm) {
  constexpr double kRare = 1e-3;
  const at::Tensor deviation = norm.weight.detach().abs().clamp_min(1e-12);
  const at::Tensor z = norm.bias.detach() / deviation;
  const at::Tensor negative_share = at::special_ndtr(-z);
  const at::Tensor density = (-z * z / 2).exp() * (std::numbers::inv_sqrtpi / std::numbers::sqrt2);
  return deviation * at::where(negative_share > kRare, z - density / negative_share, -3);
}

// Heo et al. (2019), "A comprehensive overhaul of feature distillation".
class Overhaul : public Loss {
  HookedPair connect(HookedPair pair, const Heads& heads) override {
    norms_.push_back(batch_norm_of(pair.target));
    const auto [input, target] = heads.as_equal_maps(pair);
    ConvOptions connector = same_size(input.info().channels(), target.info().channels(), 1, /*bias=*/false);
    connector.init.weight = fills::kaiming_fan_out();
    return {heads.run("connector", with_batch_norm(connector), {input}), target};
  }

  // Below a negative target, the input is off as it should be, and costs nothing.
  at::Tensor unreduced(const LossPair& pair, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& /*call*/) const override {
    const at::Tensor wanted = at::maximum(target, margins_of(*norms_.at(pair.index)).view({-1, 1, 1}));
    const at::Tensor nearest_wanted = at::where(wanted > 0, wanted, at::minimum(wanted, input.detach()));
    return at::mse_loss(input, nearest_wanted, at::Reduction::None).sum({1, 2, 3});
  }

  std::vector<std::shared_ptr<const BatchNorm>> norms_;
};

}  // namespace

void register_ofd(Registry& registry) {
  registry.add<Overhaul>("ofd",
                         "The overhaul of feature distillation: a partial squared distance, before the ReLU");
}

}  // namespace retort
