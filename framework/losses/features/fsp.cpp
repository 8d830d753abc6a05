#include "losses/loss.h"
#include "losses/losses.h"
#include "nn/simple_layers.h"

namespace retort {
namespace {

// The mean, over the pixels, of the products of one map's channels with another's.
at::Tensor flow_matrix(const Tensors& maps) {
  const c10::impl::ExcludeDispatchKeyGuard in_fp32(c10::autocast_dispatch_keyset);
  const Shape size{std::min(maps[0].size(2), maps[1].size(2)), std::min(maps[0].size(3), maps[1].size(3))};
  const auto pixels = [&](const at::Tensor& map) {
    return (map.sizes().slice(2) == at::IntArrayRef(size) ? map
                                                          : std::get<0>(at::adaptive_max_pool2d(map, size)))
        .flatten(2)
        .to(at::kFloat);
  };
  return pixels(maps[0]).bmm(pixels(maps[1]).mT()) / (size[0] * size[1]);
}

// Yim, Joo, Bae and Kim (2017): the flow from each listed layer to the next.
class FlowOfSolution : public Loss {
  void declare_own(Keys& keys) override {
    keys.check(inputs.size() > 1 && inputs.size() == targets.size(), "input",
               "fsp needs two or more layers of each model, in their order");
  }

  std::vector<HookedPair> connect_all(const std::vector<HookedPair>& pairs, const Heads& heads) override {
    std::vector<HookedPair> flows;
    std::optional<HookedPair> before;
    for (const auto& [index, pair] : std::views::enumerate(pairs)) {
      const Heads own = heads.part(std::to_string(index));
      const HookedPair maps = own.as_maps(pair);
      if (maps.input.info().channels() != maps.target.info().channels()) {
        throw Mistake(fmt::format("fsp needs layers of equal width, not {} and {}",
                                  maps.input.info().shape_text(), maps.target.info().shape_text()),
                      "an adaptation, such as conv2d with `like`, can widen one");
      }
      const auto flow = [&](const char* name, const Values& ends) {
        return own.run(name, std::make_shared<Function>("FlowMatrix", flow_matrix, "N??"), ends);
      };
      if (before) {
        flows.push_back({flow("input_flow", {before->input, maps.input}),
                         flow("target_flow", {before->target, maps.target})});
      }
      before = maps;
    }
    return flows;
  }

  at::Tensor unreduced(const LossPair& /*pair*/, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& /*call*/) const override {
    return (input - target).square().sum({1, 2});
  }
};

}  // namespace

void register_fsp(Registry& registry) {
  registry.add<FlowOfSolution>(
      "fsp", "The flow of solution procedure: matches the products of each layer's channels with the next's");
}

}  // namespace retort
