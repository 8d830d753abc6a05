#include "losses/losses.h"
#include "losses/relation_loss.h"

namespace retort {
namespace {

// Peng et al. (2019): the squared difference between two kernel matrices of features of unit length.
class CorrelationCongruence : public RelationLoss {
  void declare_own(Keys& keys) override {
    keys.optional("kernel", kernel_, "the product of two samples, or the Taylor series of a Gaussian")
        .one_of({"gaussian", "bilinear"});
    keys.optional("gamma", gamma_, "the Gaussian is exp(-gamma * distance^2)").above(0).at_most(20);
    keys.optional("order", order_, "the series' highest power").at_least(1).at_most(32);
  }

  at::Tensor compare(const at::Tensor& input, const at::Tensor& target) const override {
    return at::mse_loss(kernel_matrix(input), kernel_matrix(target));
  }

  at::Tensor kernel_matrix(const at::Tensor& rows) const {
    at::Tensor products = gram(unit(rows, 1));
    if (kernel_ == "bilinear") {
      return products;
    }
    at::Tensor series = at::ones_like(products);
    for (int64_t power = order_; power > 0; --power) {
      series = 1 + series * products * (2 * gamma_ / power);
    }
    return series * std::exp(-2 * gamma_);
  }

  std::string kernel_ = "gaussian";
  double gamma_ = 0.4;
  int64_t order_ = 2;
};

}  // namespace

void register_cckd(Registry& registry) {
  registry.add<CorrelationCongruence>("cckd",
                                      "Correlation congruence: matches a kernel matrix of a batch's samples");
}

}  // namespace retort
