#include <ATen/ATen.h>

#include "config/keys.h"
#include "optim/built_ins.h"
#include "optim/optimizer.h"
#include "optim/update_batch.h"

namespace retort {
namespace {

// The distillation-oriented trainer of Zhao, Cui, Song and Liang (2023): SGD with more momentum for the
// distillation losses' gradient than for the task's.
class Dot : public UpdateRule {
 public:
  std::shared_ptr<UpdateRule> clone() const override { return std::make_shared<Dot>(*this); }
  std::vector<Located<std::string>> separate_losses() const override { return distillation_; }

  void update(const UpdateBatch& batch, const StepSettings& settings) const override {
    if (settings.skips.item<bool>()) {
      return;
    }
    const double rate = settings.lr;
    const double sign = maximize ? -1 : 1;
    const auto descend = [&](const UpdateBatch& part, const char* buffer, at::TensorList gradients,
                             double kept, double decay) {
      const std::vector<at::Tensor> velocities = part.state(buffer);
      at::_foreach_mul_(velocities, kept);
      at::_foreach_add_(velocities, gradients, sign);
      at::_foreach_add_(velocities, part.values(), decay);
      at::_foreach_add_(part.values(), velocities, -rate);
    };
    if (const UpdateBatch plain = batch.having_gradient_part(false); !plain.empty()) {
      descend(plain, "momentum_buffer", plain.gradients(), momentum_, settings.weight_decay);
    }
    if (const UpdateBatch split = batch.having_gradient_part(true); !split.empty()) {
      at::_foreach_sub_(split.gradients(), split.gradient_parts());
      descend(split, "momentum_buffer", split.gradients(), momentum_ - delta_, settings.weight_decay);
      descend(split, "distillation_momentum_buffer", split.gradient_parts(), momentum_ + delta_, 0);
    }
  }

 private:
  void declare_own(Keys& keys) override {
    keys.optional("distillation", distillation_,
                  "the names of the distillation losses; the others are the task's");
    keys.optional("momentum", momentum_, "momentum factor").at_least(0);
    keys.optional("delta", delta_, "added to the momentum for distillation, and taken from it for the task");
    keys.check(!distillation_.empty(), "distillation",
               "name the distillation losses, as in `distillation: [soft]`");
    keys.check(std::abs(delta_) <= momentum_ && momentum_ + std::abs(delta_) < 1, "delta",
               "momentum - delta and momentum + delta must both be at least 0 and below 1");
  }

  std::vector<Located<std::string>> distillation_;
  double momentum_ = 0.9;
  double delta_ = 0.075;
};

}  // namespace

void register_dot(Registry& registry) {
  registry.add<Optimizer>("dot", "SGD with more momentum for the distillation losses than for the task's",
                          std::make_shared<Dot>());
}

}  // namespace retort
