#pragma once

#include "losses/formulas.h"
#include "losses/loss.h"

namespace retort {

// A loss on how the samples of a batch relate to each other, so that the two sides' shapes need not agree.
class RelationLoss : public Loss {
 protected:
  // The whole batch's loss, given a row of features for each sample.
  virtual at::Tensor compare(const at::Tensor& input, const at::Tensor& target) const = 0;

 private:
  bool depends_on_batch() const final { return true; }

  HookedPair connect(HookedPair pair, const Heads& heads) final {
    if (!at::isFloatingType(pair.target.info().dtype)) {
      throw Mistake("the target holds whole numbers, such as class labels, but this loss compares features");
    }
    return pair.input.mask() || pair.target.mask() ? heads.as_vectors(pair) : pair;
  }

  at::Tensor unreduced(const LossPair& /*pair*/, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& /*call*/) const final {
    return compare(as_rows(input), as_rows(target)).expand({input.size(0)});
  }
};

}  // namespace retort
