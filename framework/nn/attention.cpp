#include "nn/attention.h"

#include "core/error.h"
#include "nn/composition.h"

namespace retort {

at::Tensor Heads::split(const at::Tensor& tokens, Role role) const {
  TORCH_CHECK(tokens.dim() == 3, "attention takes [N, T, C]");
  const at::Tensor own = are_packed ? tokens.narrow(2, role * count * width, count * width) : tokens;
  return own.unflatten(2, {count, width}).transpose(1, 2);
}

at::Tensor visible_keys(const at::Tensor& mask) {
  return mask.logical_or(mask.any(1, /*keepdim=*/true).logical_not()).unsqueeze(1).unsqueeze(1);
}

at::Tensor AttentionScores::compute(const Tensors& inputs, const LayerCall& /*call*/) const {
  const at::Tensor queries = heads.split(inputs[0], Heads::kQueries) / std::sqrt(heads.width);
  return queries.matmul(heads.split(inputs[1], Heads::kKeys).mT());
}

AttentionProbabilities::AttentionProbabilities()
    : Function("Softmax", [](const Tensors& inputs) {
        constexpr float kNever = -std::numeric_limits<float>::infinity();
        const at::Tensor scores =
            inputs.size() > 1 ? at::where(visible_keys(inputs[1]), inputs[0], kNever) : inputs[0];
        return scores.softmax(-1, at::promote_types(scores.scalar_type(), at::kFloat));
      }) {}

at::Tensor AttentionMix::compute(const Tensors& inputs, const LayerCall& /*call*/) const {
  return Heads::join(inputs[1].matmul(heads_.split(inputs[2], Heads::kValues)));
}

Attention::Attention(const AttentionOptions& options, std::string type)
    : Sequential(std::move(type)),
      heads_{options.heads, options.width / options.heads, options.projections.size() == 1} {
  if (options.width % options.heads != 0) {
    throw Mistake(fmt::format("{} features do not divide among {} heads", options.width, options.heads));
  }
  for (const std::string& name : options.projections) {
    projections_.push_back(&add<Linear>(name, options.width, options.width * (heads_.are_packed ? 3 : 1),
                                        options.bias, options.init, options.tensor_prefix));
  }
  scores_ = &add<AttentionScores>("scores", heads_);
  probabilities_ = &add<AttentionProbabilities>("probabilities");
  dropout_ = &add<Dropout>("dropout", options.dropout);
  own_children_ = children().size();
}

Value Attention::forward(const Values& inputs) {
  TORCH_CHECK(inputs.size() == 1 || !heads_.are_packed, "one projection cannot read two sequences");
  const Value attended = inputs.back();
  const Value queries = (*projections_[Heads::kQueries])(inputs.front());
  const Value keys = heads_.are_packed ? queries : (*projections_[Heads::kKeys])(attended);
  const Value values = heads_.are_packed ? queries : (*projections_[Heads::kValues])(attended);
  Values scores{(*scores_)({queries, keys})};
  if (const auto mask = attended.mask()) {
    scores.push_back(*mask);
  }
  const Value shares = (*dropout_)((*probabilities_)(scores));
  return run_in_order(std::span(children()).subspan(own_children_),
                      apply<AttentionMix>({queries, shares, values}, heads_, keys.info().shape[1]));
}

}  // namespace retort
