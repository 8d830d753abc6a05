#pragma once

#include "config/keys.h"
#include "losses/loss_call.h"
#include "nn/module.h"

namespace retort {

// The label of a position that counts for nothing, as in PyTorch.
inline constexpr int64_t kIgnoredLabel = -100;

// What the dry run learnt about one input and its target.
struct LossPair {
  ValueInfo input;
  ValueInfo target;
  bool target_is_labels = false;
  // Of the data, if its labels are class indices.
  std::optional<int64_t> num_classes = std::nullopt;

  // Shapes that differ are a Mistake.
  void require_same_shape() const;
};

// One term of a stage's objective. It is a sum over samples or real tokens, divided by a count that is known
// before the forward pass, so that the split of a step into batches changes nothing.
class Loss : public Component {
 public:
  static constexpr std::string_view kKind = "loss";

  void declare(Keys& keys) final;

  // Checks a pair before training, and may size the loss's own tensors.
  virtual void prepare(const LossPair& pair) = 0;

  // The pair's sum over one batch, in fp32. Padding is blanked before any arithmetic.
  at::Tensor sum(const LossPair& pair, const at::Tensor& input, const at::Tensor& target,
                 const NamedTensors& batch, const LossCall& call) const;
  // What this batch adds to the denominator.
  at::Tensor count(const LossPair& pair, const NamedTensors& batch) const;
  at::Tensor denominator(const at::Tensor& total_count) const;

  // Whether it needs only the softmax of its target, which the largest scores then decide.
  virtual bool softens_target() const { return false; }

  // Tensors of the loss's own. They are saved in checkpoints, and the parameters train.
  virtual NamedTensors parameters() const { return {}; }
  virtual NamedTensors buffers() const { return {}; }

  std::vector<Located<std::string>> inputs;
  std::vector<Located<std::string>> targets;
  ScheduledNumber weight = 1;
  bool detach = true;

 protected:
  virtual void declare_own(Keys& /*keys*/) {}
  void declare_reduction(Keys& keys);

  // The loss before reduction, zero where input and target are blank. Its first axes are those of the
  // samples and tokens, and further ones are averaged.
  virtual at::Tensor unreduced(const LossPair& pair, const at::Tensor& input, const at::Tensor& target,
                               const LossCall& call) const = 0;

  // How much each class label counts in the denominator.
  virtual at::Tensor label_counts(const at::Tensor& labels) const { return labels != kIgnoredLabel; }

 private:
  at::Tensor position_counts(const LossPair& pair, const NamedTensors& batch) const;

  std::string reduction_ = "mean";
};

}  // namespace retort
