#include "losses/formulas.h"
#include "losses/loss.h"
#include "losses/losses.h"
#include "nn/simple_layers.h"
#include "nn/weighted_layers.h"

namespace retort {
namespace {

// Chen et al. (2022): the direction of the mean of several projections.
class ProjectorEnsemble : public Loss {
  void declare_own(Keys& keys) override {
    keys.optional("projectors", count_, "how many linear layers with a ReLU are averaged")
        .at_least(1)
        .at_most(64);
  }

  // The projectors are the rows of one layer.
  HookedPair connect(HookedPair pair, const Heads& heads) override {
    const auto [input, target] = heads.as_vectors(pair);
    return {heads.run("projectors",
                      std::make_shared<Linear>(input.info().channels(), count_ * target.info().channels()),
                      {input}),
            target};
  }

  at::Tensor unreduced(const LossPair& /*pair*/, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& /*call*/) const override {
    return 1 - (unit(input.relu().unflatten(1, {count_, -1}).mean(1), 1) * unit(target, 1)).sum(1);
  }

  int64_t count_ = 3;
};

}  // namespace

void register_pefd(Registry& registry) {
  registry.add<ProjectorEnsemble>("pefd",
                                  "One minus the cosine between the target and an ensemble of projections");
}

}  // namespace retort
