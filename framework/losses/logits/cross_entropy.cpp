#include "core/transfer.h"
#include "losses/loss.h"
#include "losses/losses.h"

namespace retort {
namespace {

class CrossEntropy : public Loss {
 public:
  CrossEntropy() { targets = {{"labels", {}}}; }

 private:
  void declare_own(Keys& keys) override {
    keys.optional("label_smoothing", smoothing_, "the share of probability spread over all classes")
        .at_least(0)
        .at_most(1);
    keys.optional("class_weights", class_weights_, "a factor for each class (PyTorch's `weight`)")
        .at_least(0);
    declare_reduction(keys);
  }

  void prepare(const LossPair& pair) override {
    if (!pair.target_is_labels) {
      throw Mistake("cross_entropy's target is `labels`", "`kd` learns from another model's scores");
    }
    const int64_t classes = pair.input.channels();
    Shape positions = pair.input.shape;
    positions.erase(positions.begin() + pair.input.channel_axis());
    if (pair.target.shape != (at::isFloatingType(pair.target.dtype) ? pair.input.shape : positions)) {
      throw Mistake(
          fmt::format("scores of shape {} do not fit {} labels of shape {}", pair.input.shape_text(),
                      at::isFloatingType(pair.target.dtype) ? "real-valued" : "class",
                      pair.target.shape_text()),
          at::isFloatingType(pair.target.dtype) && pair.num_classes
              ? "mixup and cutmix take `num_classes`, for a model with more classes than the data"
              : "");
    }
    if (pair.num_classes > classes) {
      throw Mistake(
          fmt::format("the input scores {} classes, but the data has {}", classes, *pair.num_classes));
    }
    if (!class_weights_.empty() && std::ssize(class_weights_) != classes) {
      throw Mistake(fmt::format("there are {} class weights for {} classes", class_weights_.size(), classes));
    }
    weights_ =
        DeviceConstant(class_weights_.empty() ? at::Tensor() : at::tensor(class_weights_).to(at::kFloat));
  }

  at::Tensor unreduced(const LossPair& pair, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& /*call*/) const override {
    const int64_t axis = pair.input.channel_axis();
    const at::Tensor terms = at::cross_entropy_loss(
        input.movedim(axis, 1), target.is_floating_point() ? target.movedim(axis, 1) : target,
        weights_.on(input.device()), at::Reduction::None, kIgnoredLabel, smoothing_);
    // Smoothing would give a loss even to the blank row of probabilities that an ignored label becomes.
    return target.is_floating_point() ? terms * target.any(axis) : terms;
  }

  at::Tensor label_counts(const at::Tensor& labels) const override {
    const at::Tensor counted = Loss::label_counts(labels);
    return class_weights_.empty() ? counted
                                  : counted * weights_.on(labels.device()).take(labels.clamp_min(0));
  }

  double smoothing_ = 0;
  std::vector<double> class_weights_;
  DeviceConstant weights_;
};

}  // namespace

void register_cross_entropy(Registry& registry) {
  registry.add<CrossEntropy>("cross_entropy",
                             "Cross-entropy of scores against class labels or probabilities");
}

}  // namespace retort
