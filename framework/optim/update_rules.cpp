#include <ATen/ATen.h>

#include "config/keys.h"
#include "optim/built_ins.h"
#include "optim/optimizer.h"
#include "optim/update_batch.h"

namespace retort {
namespace {

using Tensors = std::vector<at::Tensor>;

constexpr const char* kMomentumBuffer = "momentum_buffer";

// Each fused kernel has one overload for a rate on the host, and one for a rate on the device.
void with_rate(const StepSettings& settings, const auto& kernel) {
  settings.device_lr.defined() ? kernel(settings.device_lr) : kernel(settings.lr);
}

class Sgd : public UpdateRule {
 public:
  std::shared_ptr<UpdateRule> clone() const override { return std::make_shared<Sgd>(*this); }
  bool can_be_captured() const override { return true; }

  void update(const UpdateBatch& batch, const StepSettings& settings) const override {
    const double momentum = settings.momentum.value_or(momentum_);
    // A tensor's first gradient becomes its momentum undamped, whichever step that comes at.
    for (const bool is_first_step : {false, true}) {
      if (const UpdateBatch part = batch.having(kMomentumBuffer, !is_first_step); !part.empty()) {
        with_rate(settings, [&](const auto& rate) {
          at::_fused_sgd_(part.values(), part.gradients(),
                          momentum != 0 ? part.state(kMomentumBuffer) : Tensors{}, settings.weight_decay,
                          momentum, rate, dampening_, nesterov_, maximize, is_first_step && momentum != 0, {},
                          settings.skips);
        });
      }
    }
  }

 private:
  void declare_own(Keys& keys) override {
    keys.optional("momentum", momentum_, "momentum factor").at_least(0);
    keys.optional("dampening", dampening_, "share of each gradient left out of the momentum")
        .at_least(0)
        .at_most(1);
    keys.optional("nesterov", nesterov_, "use Nesterov momentum");
    keys.check(!nesterov_ || (momentum_ > 0 && dampening_ == 0), "nesterov",
               "Nesterov momentum needs a 'momentum' above 0 and no 'dampening'");
  }

  double momentum_ = 0;
  double dampening_ = 0;
  bool nesterov_ = false;
};

class Adam : public UpdateRule {
 public:
  explicit Adam(bool decoupled) : decoupled_(decoupled) { weight_decay = decoupled ? 1e-2 : 0; }

  std::shared_ptr<UpdateRule> clone() const override { return std::make_shared<Adam>(*this); }
  bool can_be_captured() const override { return true; }

  void update(const UpdateBatch& batch, const StepSettings& settings) const override {
    const auto kernel = [&](const auto&... arguments) {
      decoupled_ ? at::_fused_adamw_(arguments...) : at::_fused_adam_(arguments...);
    };
    with_rate(settings, [&](const auto& rate) {
      kernel(batch.values(), batch.gradients(), batch.state("exp_avg"), batch.state("exp_avg_sq"),
             amsgrad_ ? batch.state("max_exp_avg_sq") : Tensors{}, batch.count_step(settings.skips), rate,
             settings.momentum.value_or(betas_[0]), betas_[1], settings.weight_decay, eps_, amsgrad_,
             maximize, std::nullopt, settings.skips);
    });
  }

 private:
  void declare_own(Keys& keys) override {
    keys.optional("betas", betas_, "decay of the gradient's mean and of its square's")
        .length(2)
        .at_least(0)
        .below(1);
    keys.optional("eps", eps_, "added to the denominator").at_least(0);
    keys.optional("amsgrad", amsgrad_, "divide by the largest second moment so far");
    keys.optional("decoupled_weight_decay", decoupled_, "decay the weights directly, as AdamW does");
  }

  std::vector<double> betas_{0.9, 0.999};
  double eps_ = 1e-8;
  bool amsgrad_ = false;
  bool decoupled_;
};

class RmsProp : public UpdateRule {
 public:
  RmsProp() { lr = 1e-2; }

  std::shared_ptr<UpdateRule> clone() const override { return std::make_shared<RmsProp>(*this); }

  void update(const UpdateBatch& batch, const StepSettings& settings) const override {
    if (settings.skips.item<bool>()) {  // There is no fused kernel to leave this to.
      return;
    }
    const Tensors values = batch.values();
    const Tensors gradients = batch.gradients();
    if (maximize) {
      at::_foreach_neg_(gradients);
    }
    if (settings.weight_decay != 0) {
      at::_foreach_add_(gradients, values, settings.weight_decay);
    }
    const Tensors deviations = update_deviations(batch, gradients);
    if (const double momentum = settings.momentum.value_or(momentum_); momentum > 0) {
      const Tensors buffers = batch.state(kMomentumBuffer);
      at::_foreach_mul_(buffers, momentum);
      at::_foreach_addcdiv_(buffers, gradients, deviations);
      at::_foreach_add_(values, buffers, -settings.lr);
    } else {
      at::_foreach_addcdiv_(values, gradients, deviations, -settings.lr);
    }
  }

 private:
  Tensors update_deviations(const UpdateBatch& batch, const Tensors& gradients) const {
    Tensors variances = batch.state("square_avg");
    at::_foreach_mul_(variances, alpha_);
    at::_foreach_addcmul_(variances, gradients, gradients, 1 - alpha_);
    if (centered_) {
      const Tensors means = batch.state("grad_avg");
      at::_foreach_lerp_(means, gradients, 1 - alpha_);
      variances = at::_foreach_addcmul(variances, means, means, -1);
    }
    Tensors deviations = at::_foreach_sqrt(variances);
    at::_foreach_add_(deviations, eps_);
    return deviations;
  }

  void declare_own(Keys& keys) override {
    keys.optional("alpha", alpha_, "decay of the squared gradient's mean").at_least(0).at_most(1);
    keys.optional("eps", eps_, "added to the denominator").at_least(0);
    keys.optional("momentum", momentum_, "momentum factor").at_least(0);
    keys.optional("centered", centered_, "divide by the gradient's deviation from its mean");
  }

  double alpha_ = 0.99;
  double eps_ = 1e-8;
  double momentum_ = 0;
  bool centered_ = false;
};

}  // namespace

void register_update_rules(Registry& registry) {
  registry.add<Optimizer>("sgd", "stochastic gradient descent, with optional momentum",
                          std::make_shared<Sgd>());
  registry.add<Optimizer>("adam", "Adam", std::make_shared<Adam>(false));
  registry.add<Optimizer>("adamw", "Adam with decoupled weight decay", std::make_shared<Adam>(true));
  registry.add<Optimizer>("rmsprop", "RMSprop", std::make_shared<RmsProp>());
}

}  // namespace retort
