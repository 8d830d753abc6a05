#include "losses/formulas.h"
#include "losses/loss.h"
#include "losses/losses.h"

namespace retort {
namespace {

// Kim, Park and Kwak (2018): the distance between two factors, each scaled to unit length.
class FactorTransfer : public Loss {
  void declare_own(Keys& keys) override {
    keys.optional("p", p_, "1: the mean absolute difference; 2: the Euclidean distance")
        .at_least(1)
        .at_most(2);
  }

  HookedPair connect(HookedPair pair, const Heads& heads) override { return heads.as_equal_maps(pair); }
  void prepare(const LossPair& pair) override { pair.require_same_shape(); }

  at::Tensor unreduced(const LossPair& /*pair*/, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& /*call*/) const override {
    const auto scaled = [](const at::Tensor& map) {
      return map * inverse_root((map * map).sum({1, 2, 3}, /*keepdim=*/true));
    };
    const at::Tensor difference = scaled(input) - scaled(target);
    return p_ == 1 ? difference.abs() : at::linalg_vector_norm(as_rows(difference), 2, 1);
  }

  int64_t p_ = 1;
};

}  // namespace

void register_factor_transfer(Registry& registry) {
  registry.add<FactorTransfer>("factor_transfer", "The distance between two feature maps of unit length");
}

}  // namespace retort
