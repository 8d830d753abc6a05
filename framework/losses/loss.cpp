#include "losses/loss.h"

#include "nn/module_tree.h"
#include "nn/recorder.h"
#include "nn/tensor_set.h"

namespace retort {
namespace {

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
        "an adaptation, such as align, conv_reg or select, can map one onto the other");
  }
  if (!at::isFloatingType(target.dtype)) {
    throw Mistake("the target holds whole numbers, such as class labels, but this loss compares real values");
  }
}

void LossPair::require_class_scores(const std::string& loss, int64_t fewest_classes) const {
  require_same_shape();
  if (input.channels() < 2) {
    throw Mistake(fmt::format("{} needs two classes or more, since a softmax over one is constant", loss),
                  "`mse` compares single scores");
  }
  if (input.channels() < fewest_classes) {
    throw Mistake(fmt::format("{} needs {} classes or more, and is degenerate on {}", loss, fewest_classes,
                              input.channels()),
                  "`kd` works on two");
  }
}

void LossPair::require_several_pixels(const std::string& loss) const {
  if (input.shape[2] * input.shape[3] < 2) {
    throw Mistake(fmt::format("{} needs maps of two pixels or more, since it is constant on one", loss),
                  "name values from before the pooling");
  }
}

void LossPair::require_no_padding(const std::string& loss) const {
  if (!input.mask.empty() || !target.mask.empty()) {
    throw Mistake(fmt::format("{} cannot take padded sequences", loss),
                  "name a value that has one row for each sample");
  }
}

void LossPair::require_class_labels(const std::string& loss) const {
  if (!labels || labels->rows != input.rows) {
    throw Mistake(fmt::format("{} needs labels, and {} has none", loss,
                              input.rows.empty() ? "the dataset" : "'" + input.rows + "'"));
  }
  Shape positions = input.shape;
  positions.erase(positions.begin() + input.channel_axis());
  if (at::isFloatingType(labels->dtype) || labels->shape != positions) {
    throw Mistake(
        fmt::format("{} needs one class for each set of scores, but the labels are {} of shape {}", loss,
                    at::isFloatingType(labels->dtype) ? "real numbers" : "classes", labels->shape_text()),
        at::isFloatingType(labels->dtype) && num_classes ? "mixup and cutmix turn classes into probabilities"
                                                         : "");
  }
  if (num_classes > input.channels()) {
    throw Mistake(
        fmt::format("the input scores {} classes, but the data has {}", input.channels(), *num_classes));
  }
}

void Loss::declare(Keys& keys) {
  keys.required("input", inputs, "the value that learns, or a list of them");
  if (has_target()) {
    constexpr const char* kHelp = "what it is compared with, or a list of them";
    targets.empty() ? keys.required("target", targets, kHelp) : keys.optional("target", targets, kHelp);
  }
  keys.optional("weight", weight, "the term's factor in the total");
  if (has_target()) {
    keys.optional("detach", detach, "whether the target gets no gradient");
  }
  declare_own(keys);
  keys.check(!inputs.empty() && (!targets.empty() || !has_target()), "input",
             "a loss needs an input and a target");
  keys.check(inputs.size() == targets.size() || inputs.size() == 1 || targets.size() <= 1, "target",
             fmt::format("{} inputs cannot be paired with {} targets", inputs.size(), targets.size()));
}

std::vector<HookedPair> Loss::connect_all(const std::vector<HookedPair>& pairs, const Heads& heads) {
  std::vector<HookedPair> connected;
  connected.reserve(pairs.size());
  for (const HookedPair& pair : pairs) {
    connected.push_back(connect(pair, heads.part(std::to_string(connected.size()))));
  }
  return connected;
}

NamedTensors Loss::parameters() const { return parameters_of(*modules); }

NamedTensors Loss::buffers() const {
  return TensorSet(parameters_of(*modules)).others_among(state_of(*modules));
}

void Loss::declare_reduction(Keys& keys) {
  keys.optional("reduction", reduction_, "the mean over all elements, or their sum").one_of({"mean", "sum"});
}

at::Tensor Loss::sum(const LossPair& pair, const at::Tensor& input, const at::Tensor& target,
                     const NamedTensors& batch, const LossCall& call) const {
  const at::Tensor mask = token_mask(pair, batch);
  LossCall on_batch = call;
  on_batch.batch = &batch;
  const at::Tensor terms =
      blank_padding(unreduced(pair, blank_padding(input, mask),
                              blank_padding(detach ? target.detach() : target, mask), on_batch),
                    mask);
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
  if (goes_by_labels(pair)) {
    return label_counts(blank_padding(batch_entry(batch, "labels"), mask));
  }
  const at::Tensor samples = batch_entry(batch, "inputs");
  return mask.defined() ? mask : at::ones({samples.size(0)}, samples.device());
}

}  // namespace retort
