#include "losses/losses.h"
#include "losses/relation_loss.h"

namespace retort {
namespace {

// Tung and Mori (2019).
class SimilarityPreserving : public RelationLoss {
  at::Tensor compare(const at::Tensor& input, const at::Tensor& target) const override {
    return at::mse_loss(unit(gram(input), 1), unit(gram(target), 1));
  }
};

}  // namespace

void register_sp(Registry& registry) {
  registry.add<SimilarityPreserving>("sp",
                                     "Similarity-preserving KD: matches the products of a batch's samples");
}

}  // namespace retort
