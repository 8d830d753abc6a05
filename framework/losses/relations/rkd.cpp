#include "losses/losses.h"
#include "losses/relation_loss.h"

namespace retort {
namespace {

// Park, Kim, Lu and Cho (2019): the distances between two samples, and the angles among three.
class Relational : public RelationLoss {
  struct Geometry {
    // [i, j]: of two samples, in units of the mean distance.
    at::Tensor distances;
    // [i, j, k]: the cosine at i between j and k.
    at::Tensor cosines;
  };

  void declare_own(Keys& keys) override {
    keys.optional("distance", distance_, "the weight of the distances").at_least(0);
    keys.optional("angle", angle_, "the weight of the angles").at_least(0);
  }

  at::Tensor compare(const at::Tensor& input, const at::Tensor& target) const override {
    const Geometry given = measure(input);
    const Geometry wanted = measure(target);
    const at::Tensor loss = distance_ * at::smooth_l1_loss(given.distances, wanted.distances);
    return angle_ > 0 ? loss + angle_ * at::smooth_l1_loss(given.cosines, wanted.cosines) : loss;
  }

  // The law of cosines gives the angles from the distances, with no pass over the features for each pair.
  Geometry measure(const at::Tensor& rows) const {
    constexpr double kRounding = 1e-12;
    const at::Tensor products = gram(rows.to(at::kDouble));  // The distances are small differences of these.
    const at::Tensor sums = products.diagonal() + products.diagonal().unsqueeze(1);
    const at::Tensor exact = sums - 2 * products;
    const at::Tensor squares = (exact * (exact > kRounding * sums)).to(at::kFloat);
    const at::Tensor inverses = inverse_root(squares);
    const at::Tensor distances = squares * inverses;
    const at::Tensor mean = distances.sum() / (inverses > 0).sum().clamp_min(1);
    Geometry geometry{distances * inverse_root(mean * mean), {}};
    if (angle_ > 0) {
      const at::Tensor halves = squares / 2;
      geometry.cosines = (halves.unsqueeze(2) + halves.unsqueeze(1) - halves) *
                         (inverses.unsqueeze(2) * inverses.unsqueeze(1));
    }
    return geometry;
  }

  double distance_ = 25;
  double angle_ = 50;
};

}  // namespace

void register_rkd(Registry& registry) {
  registry.add<Relational>("rkd", "Relational KD: matches the distances and angles among a batch's samples");
}

}  // namespace retort
