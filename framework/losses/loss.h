#pragma once

#include "config/keys.h"
#include "losses/heads.h"
#include "losses/loss_call.h"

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
  // The batch's, if it has any.
  std::optional<ValueInfo> labels = std::nullopt;
  // In the training data.
  int64_t samples = 0;
  // Among the loss's pairs.
  size_t index = 0;

  // Each throws a Mistake unless it holds.
  void require_same_shape() const;
  void require_class_scores(const std::string& loss, int64_t fewest_classes = 2) const;
  void require_several_pixels(const std::string& loss) const;
  void require_no_padding(const std::string& loss) const;
  // That the batch has a class for each row of the input.
  void require_class_labels(const std::string& loss) const;
};

// One term of a stage's objective. It is a sum over samples or real tokens, divided by a count that is known
// before the forward pass, so that the split of a step into batches changes nothing.
class Loss : public Component {
 public:
  static constexpr std::string_view kKind = "loss";

  void declare(Keys& keys) final;

  // Records what lies between the hooked values and the loss, and returns the pairs that it then compares.
  virtual std::vector<HookedPair> connect_all(const std::vector<HookedPair>& pairs, const Heads& heads);
  // Checks such a pair before training, and may size the loss's own tensors.
  virtual void prepare(const LossPair& /*pair*/) {}

  // The pair's sum over one batch, in fp32. Padding is blanked before any arithmetic.
  at::Tensor sum(const LossPair& pair, const at::Tensor& input, const at::Tensor& target,
                 const NamedTensors& batch, const LossCall& call) const;
  // What this batch adds to the denominator.
  at::Tensor count(const LossPair& pair, const NamedTensors& batch) const;
  at::Tensor denominator(const at::Tensor& total_count) const;

  // Whether it needs only the softmax of its target, which the largest scores then decide.
  virtual bool softens_target() const { return false; }
  // Whether it compares the samples of a batch, or draws random numbers, so that a step's split matters.
  virtual bool depends_on_batch() const { return false; }
  // Whether its inputs and targets name modules, for their parameters and not for their outputs.
  virtual bool reads_parameters() const { return false; }

  // For a loss with a memory: a row of numbers for each sample of a batch. Once a step has been applied,
  // `remember` gets the rows of all its batches on all the processes.
  virtual at::Tensor notes(const LossPair& /*pair*/, const at::Tensor& /*input*/,
                           const at::Tensor& /*target*/, const NamedTensors& /*batch*/) const {
    return {};
  }
  virtual void remember(const LossPair& /*pair*/, const at::Tensor& /*notes*/) const {}

  // Tensors of the loss's own. They are saved in checkpoints, and the parameters train.
  virtual NamedTensors parameters() const;
  virtual NamedTensors buffers() const;

  std::vector<Located<std::string>> inputs;
  std::vector<Located<std::string>> targets;
  ScheduledNumber weight = 1;
  bool detach = true;
  // What its Heads fill.
  std::shared_ptr<Module> modules = std::make_shared<Sequential>();

 protected:
  virtual bool has_target() const { return true; }
  virtual HookedPair connect(HookedPair pair, const Heads& /*heads*/) { return pair; }
  virtual void declare_own(Keys& /*keys*/) {}
  void declare_reduction(Keys& keys);

  // The loss before reduction. Its first axes are those of the samples and tokens, and further ones are
  // averaged.
  virtual at::Tensor unreduced(const LossPair& pair, const at::Tensor& input, const at::Tensor& target,
                               const LossCall& call) const = 0;

  // Whether it counts the positions that have a class label, and not all of them.
  virtual bool goes_by_labels(const LossPair& pair) const {
    return pair.target_is_labels && !at::isFloatingType(pair.target.dtype);
  }
  // How much each class label counts in the denominator.
  virtual at::Tensor label_counts(const at::Tensor& labels) const { return labels != kIgnoredLabel; }

 private:
  at::Tensor position_counts(const LossPair& pair, const NamedTensors& batch) const;

  std::string reduction_ = "mean";
};

}  // namespace retort
