#include "losses/formulas.h"
#include "losses/losses.h"
#include "losses/softened_loss.h"
#include "nn/derived_input.h"

namespace retort {
namespace {

// Xu, Liu, Li and Loy (2020). These losses take values that were computed on `rotations`.

at::Tensor turned_rows(const at::Tensor& rows) {
  return rows.unflatten(0, {-1, kTurns}).slice(1, 1).flatten(0, 1);
}

// For each turned row, what its sample has in `by_sample`.
at::Tensor for_turned_rows(const at::Tensor& by_sample) {
  return by_sample.unsqueeze(1).expand({-1, kTurns - 1}).flatten();
}

at::Tensor own_samples(const at::Tensor& rows) {
  return for_turned_rows(at::arange(rows.size(0) / kTurns, rows.options().dtype(at::kLong)));
}

// The cosine between each turned image and each upright one.
at::Tensor view_similarities(const at::Tensor& rows) {
  const at::Tensor directions = unit(as_rows(rows), 1);
  return turned_rows(directions).mm(directions.slice(0, 0, std::nullopt, kTurns).t());
}

// The task on which the teacher's head trains: to tell which upright image a turned one comes from.
class ViewPretext : public Loss {
  bool has_target() const override { return false; }
  bool depends_on_batch() const override { return true; }
  void prepare(const LossPair& pair) override { require_turns(pair.input); }

  at::Tensor unreduced(const LossPair& /*pair*/, const at::Tensor& input, const at::Tensor& /*target*/,
                       const LossCall& /*call*/) const override {
    return at::cross_entropy_loss(view_similarities(input), own_samples(input), {}, at::Reduction::None);
  }
};

// KD on the rows that the target gets right, and on the least wrong of the others.
class SelectiveTransfer : public SoftenedLoss {
 protected:
  SelectiveTransfer(double temperature, double ratio) : SoftenedLoss(temperature), ratio_(ratio) {}

  at::Tensor transfer(const at::Tensor& input, const at::Tensor& target, const at::Tensor& truths,
                      const LossCall& call) const {
    const at::Tensor ranks = (target > target.gather(1, truths.clamp_min(0).unsqueeze(1))).sum(1);
    const at::Tensor wrong = (ranks > 0).sum(at::kDouble);
    const at::Tensor count = ranks.size(0) - wrong + (wrong * ratio_).floor();
    const at::Tensor is_kept = ranks.argsort(/*stable=*/true).argsort() < count;
    return softened_kl(input, target, temperature(call), 1) * is_kept * (ranks.size(0) / count.clamp_min(1));
  }

 private:
  void declare_own(Keys& keys) override {
    SoftenedLoss::declare_own(keys);
    keys.optional("ratio", ratio_, "the share of the target's wrong answers that are kept")
        .at_least(0)
        .at_most(1);
  }

  bool depends_on_batch() const override { return true; }

  double ratio_;
};

class SimilarityTransfer : public SelectiveTransfer {
 public:
  SimilarityTransfer() : SelectiveTransfer(0.5, 0.75) {}

 private:
  void prepare(const LossPair& pair) override { require_turns(pair.input); }

  at::Tensor unreduced(const LossPair& /*pair*/, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& call) const override {
    return transfer(view_similarities(input), view_similarities(target), own_samples(input), call);
  }
};

class TurnedScoresTransfer : public SelectiveTransfer {
 public:
  TurnedScoresTransfer() : SelectiveTransfer(4, 1) {}

 private:
  void prepare(const LossPair& pair) override {
    require_turns(pair.input);
    pair.require_class_scores(type);
    LossPair upright = pair;
    upright.input = {{pair.input.shape.front() / kTurns, pair.input.channels()}, pair.input.dtype, "NC", {}};
    upright.require_class_labels(type);
    if (pair.input.axes != "NC") {
      throw Mistake(fmt::format("{} takes class scores, not {}", type, pair.input.shape_text()));
    }
  }

  at::Tensor unreduced(const LossPair& /*pair*/, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& call) const override {
    return transfer(turned_rows(input), turned_rows(target), for_turned_rows(call.batch->at("labels")), call);
  }
};

}  // namespace

void register_sskd(Registry& registry) {
  registry.add<ViewPretext>("sskd_pretext", "SSKD's first stage: finds each turned image's upright one");
  registry.add<SimilarityTransfer>("sskd_similarity",
                                   "SSKD: kd on the similarities of turned and upright images");
  registry.add<TurnedScoresTransfer>("sskd_logits", "SSKD: kd on the class scores of turned images");
}

}  // namespace retort
