#include "losses/losses.h"
#include "losses/relation_loss.h"

namespace retort {
namespace {

// Passalis and Tefas (2018). Each sample's cosine similarities become a distribution over its neighbours.
class ProbabilisticTransfer : public RelationLoss {
  at::Tensor compare(const at::Tensor& input, const at::Tensor& target) const override {
    constexpr double kEpsilon = 1e-7;
    const auto neighbours = [](const at::Tensor& rows) {
      const at::Tensor similarities = (gram(unit(rows, 1)) + 1).clamp_min(0);
      return similarities / similarities.sum(1, /*keepdim=*/true);
    };
    const at::Tensor wanted = neighbours(target);
    return (wanted * ((wanted + kEpsilon) / (neighbours(input) + kEpsilon)).log()).mean();
  }
};

}  // namespace

void register_pkt(Registry& registry) {
  registry.add<ProbabilisticTransfer>(
      "pkt", "Probabilistic knowledge transfer: matches each sample's distribution of neighbours");
}

}  // namespace retort
