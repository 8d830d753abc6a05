#include "losses/loss.h"

#include "nn/recorder.h"

namespace retort {
namespace {

bool has_class_labels(const LossPair& pair) {
  return pair.target_is_labels && !at::isFloatingType(pair.target.dtype);
}

// The real tokens, or an undefined tensor where all count.
at::Tensor token_mask(const LossPair& pair, const NamedTensors& batch) {
  const std::string& entry = pair.input.mask.empty() ? pair.target.mask : pair.input.mask;
  return entry.empty() ? at::Tensor() : batch_entry(batch, entry).to(at::kBool);
}

at::Tensor blank_padding(const at::Tensor& tensor, const at::Tensor& mask) {
  at::Tensor values = tensor.is_floating_point() ? tensor.to(at::kFloat) : tensor;
  if (!mask.defined()) {
    return values;
  }
  Shape shape = mask.sizes().vec();
  shape.resize(static_cast<size_t>(tensor.dim()), 1);
  return values.masked_fill(mask.logical_not().view(shape), tensor.is_floating_point() ? 0 : kIgnoredLabel);
}

}  // namespace

void LossPair::require_same_shape() const {
  if (input.shape != target.shape) {
    throw Mistake(
        fmt::format("the input has shape {}, but the target has {}", input.shape_text(), target.shape_text()),
        "an adaptation, such as conv_reg, linear or select, can map one onto the other");
  }
  if (!at::isFloatingType(target.dtype)) {
    throw Mistake("the target holds whole numbers, such as class labels, but this loss compares real values");
  }
}

void Loss::declare(Keys& keys) {
  keys.required("input", inputs, "the value that learns, or a list of them");
  (targets.empty() ? keys.required("target", targets, "what it is compared with, or one for each input")
                   : keys.optional("target", targets, "what it is compared with, or one for each input"));
  keys.optional("weight", weight, "the term's factor in the total");
  keys.optional("detach", detach, "whether the target gets no gradient");
  declare_own(keys);
  keys.check(!inputs.empty() && !targets.empty(), "input", "a loss needs an input and a target");
  keys.check(inputs.size() == targets.size() || targets.size() == 1, "target",
             fmt::format("{} inputs cannot be paired with {} targets", inputs.size(), targets.size()));
}

void Loss::declare_reduction(Keys& keys) {
  keys.optional("reduction", reduction_, "the mean over all elements, or their sum").one_of({"mean", "sum"});
}

at::Tensor Loss::sum(const LossPair& pair, const at::Tensor& input, const at::Tensor& target,
                     const NamedTensors& batch, const LossCall& call) const {
  const at::Tensor mask = token_mask(pair, batch);
  const at::Tensor terms = unreduced(pair, blank_padding(input, mask),
                                     blank_padding(detach ? target.detach() : target, mask), call);
  const int64_t terms_per_position = terms.numel() / position_counts(pair, batch).numel();
  return reduction_ == "sum" || terms_per_position == 1 ? terms.sum() : terms.sum() / terms_per_position;
}

at::Tensor Loss::count(const LossPair& pair, const NamedTensors& batch) const {
  return position_counts(pair, batch).sum(at::kDouble);
}

at::Tensor Loss::denominator(const at::Tensor& total_count) const {
  return reduction_ == "sum" ? at::ones_like(total_count) : total_count.masked_fill(total_count == 0, 1);
}

at::Tensor Loss::position_counts(const LossPair& pair, const NamedTensors& batch) const {
  const at::Tensor mask = token_mask(pair, batch);
  if (has_class_labels(pair)) {
    return label_counts(blank_padding(batch_entry(batch, "labels"), mask));
  }
  const at::Tensor samples = batch_entry(batch, "inputs");
  return mask.defined() ? mask : at::ones({samples.size(0)}, samples.device());
}

}  // namespace retort
