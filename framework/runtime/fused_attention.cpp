#include "runtime/fused_attention.h"

#include "nn/attention.h"
#include "passes/pruning.h"
#include "passes/readers.h"
#include "runtime/precision.h"

namespace retort {
namespace {

// Of queries, keys, values and, if the keys have padding, their mask.
class FusedAttention : public Layer {
 public:
  // `emulated` is for a CPU that lacks the type.
  FusedAttention(Heads heads, std::optional<Precision> emulated)
      : Layer("FusedAttention"), heads_(heads), emulated_(emulated) {}

  at::Tensor compute(const Tensors& inputs, const LayerCall& /*call*/) const override {
    Tensors operands = split(inputs);
    const auto mask = inputs.size() > 3 ? std::optional(visible_keys(inputs[3])) : std::nullopt;
    const auto attend = [&] {
      return Heads::join(at::scaled_dot_product_attention(operands[0], operands[1], operands[2], mask));
    };
    if (!emulated_) {
      return attend();
    }
    const c10::impl::ExcludeDispatchKeyGuard no_autocast(c10::autocast_dispatch_keyset);
    for (at::Tensor& operand : operands) {
      operand = emulated_->operand(operand);
    }
    return emulated_->result(attend());
  }

 private:
  Tensors split(const Tensors& inputs) const {
    // The gradient of one cut in three is one copy, where that of three cuts would be three sums.
    Tensors parts = heads_.are_packed ? inputs[0].chunk(3, 2) : Tensors(inputs.begin(), inputs.begin() + 3);
    for (at::Tensor& part : parts) {
      part = Heads{heads_.count, heads_.width}.split(part, {});
    }
    return parts;
  }

  Heads heads_;
  std::optional<Precision> emulated_;
};

}  // namespace

Graph fuse_attention(Graph graph, const Execution& execution) {
  const Precision precision(execution.dtype);
  const auto emulated =
      execution.device.is_cpu() && precision.is_emulated() ? std::optional(precision) : std::nullopt;
  const auto readers = sole_readers(graph);
  for (ValueId id = 0; id < graph.nodes.size(); ++id) {
    const Node& scores = graph.nodes[id];
    if (scores.layer_as<AttentionScores>() == nullptr || !readers[id] || !readers[*readers[id]]) {
      continue;
    }
    const Node& probabilities = graph.nodes[*readers[id]];
    Node& mix = graph.nodes[*readers[*readers[id]]];
    if (probabilities.layer_as<AttentionProbabilities>() != nullptr &&
        mix.layer_as<AttentionMix>() != nullptr) {
      mix.layer = std::make_shared<FusedAttention>(scores.layer_as<AttentionScores>()->heads, emulated);
      mix.inputs = {scores.inputs[0], scores.inputs[1], mix.inputs[2]};
      mix.inputs.append_range(probabilities.inputs | std::views::drop(1));
    }
  }
  return prune(graph);
}

}  // namespace retort
