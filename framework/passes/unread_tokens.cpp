#include "passes/unread_tokens.h"

#include "nn/norm_layers.h"
#include "nn/select_token.h"
#include "nn/simple_layers.h"
#include "nn/weighted_layers.h"

namespace retort {
namespace {

constexpr int64_t kAllTokens = std::numeric_limits<int64_t>::max();

template <class... Layers>
bool is_one_of(const Node& node) {
  return ((node.layer_as<Layers>() != nullptr) || ...);
}

// Dropout is not among these, because its draws depend on the shape.
bool is_tokenwise(const Graph& graph, const Node& node) {
  const auto has_its_tokens = [&](ValueId input) {
    const Shape& shape = graph.nodes[input].info.shape;
    return shape.size() == 3 && node.info.shape.size() == 3 && shape[1] == node.info.shape[1];
  };
  return is_one_of<Linear, LayerNorm, Activate, Add, StochasticDepth>(node) &&
         std::ranges::all_of(node.inputs, has_its_tokens);
}

// For each node, how many leading tokens it has to compute.
std::vector<int64_t> tokens_to_compute(const Graph& graph) {
  std::vector<int64_t> tokens(graph.nodes.size());
  for (const ValueId output : graph.outputs) {
    tokens[output] = kAllTokens;
  }
  for (ValueId id = graph.nodes.size(); id-- > 0;) {
    const Node& node = graph.nodes[id];
    tokens[id] = is_tokenwise(graph, node) ? tokens[id] : kAllTokens;
    const auto* selection = node.layer_as<SelectToken>();
    for (const ValueId input : node.inputs) {
      tokens[input] = std::max(tokens[input], selection != nullptr ? selection->place + 1 : tokens[id]);
    }
  }
  return tokens;
}

// The first tokens of the value `source`, for `reader`.
Node first_tokens(const Node& reader, ValueId source, const ValueInfo& info, int64_t count) {
  Node node = reader;
  node.name += "@first_tokens";
  node.layer = std::make_shared<Function>(
      "FirstTokens", [count](const Tensors& inputs) { return inputs[0].narrow(1, 0, count).contiguous(); });
  node.inputs = {source};
  node.info = info;
  node.info.shape[1] = count;
  return node;
}

}  // namespace

Graph skip_unread_tokens(const Graph& graph) {
  const std::vector<int64_t> tokens = tokens_to_compute(graph);
  Graph result;
  std::vector<ValueId> new_ids;
  for (ValueId id = 0; id < graph.nodes.size(); ++id) {
    Node node = graph.nodes[id];
    for (ValueId& input : node.inputs) {
      const ValueId old = std::exchange(input, new_ids[input]);
      if (tokens[id] < tokens[old]) {
        result.nodes.push_back(first_tokens(node, input, graph.nodes[old].info, tokens[id]));
        input = result.nodes.size() - 1;
      }
    }
    if (tokens[id] != kAllTokens) {
      node.info.shape[1] = tokens[id];
    }
    new_ids.push_back(result.nodes.size());
    result.nodes.push_back(std::move(node));
  }
  std::ranges::transform(graph.outputs, std::back_inserter(result.outputs),
                         [&](ValueId output) { return new_ids[output]; });
  return result;
}

}  // namespace retort
