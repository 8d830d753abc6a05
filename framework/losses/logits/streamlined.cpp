#include "losses/losses.h"
#include "losses/relation_loss.h"

namespace retort {
namespace {

// The direction loss of streamlined KD (2026): the Mahalanobis length of each row of the difference between
// the two sides' cosine similarities.
class Streamlined : public RelationLoss {
  void declare_own(Keys& keys) override {
    keys.optional("tikhonov", tikhonov_, "added to the covariance's diagonal").above(0);
  }

  at::Tensor compare(const at::Tensor& input, const at::Tensor& target) const override {
    const int64_t samples = input.size(0);
    const at::Tensor difference = gram(unit(input, 1)) - gram(unit(target, 1));
    const at::Tensor covariance =
        gram((difference - difference.mean(0)).t()) / std::max<int64_t>(samples - 1, 1);
    // This form neither waits for a GPU, nor throws at the NaN of a step that will be left out.
    const at::Tensor root =
        std::get<0>(at::linalg_cholesky_ex(covariance + tikhonov_ * at::eye(samples, input.options())));
    return at::linalg_vector_norm(at::linalg_solve_triangular(root, difference.t(), /*upper=*/false), 2, 0)
        .mean();
  }

  double tikhonov_ = 0.1;
};

}  // namespace

void register_streamlined(Registry& registry) {
  registry.add<Streamlined>("streamlined",
                            "Streamlined KD's direction loss, on the similarities of the samples' scores");
}

}  // namespace retort
