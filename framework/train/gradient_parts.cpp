#include "train/gradient_parts.h"

#include <torch/csrc/autograd/autograd.h>

#include "passes/pruning.h"

namespace retort {
namespace {

std::vector<bool> pairs_named(const std::vector<Located<std::string>>& names, const Objective& objective) {
  std::vector<bool> is_named(objective.size());
  for (size_t pair = 0; pair < is_named.size(); ++pair) {
    is_named[pair] = std::ranges::contains(names, objective.term_of(pair), &Located<std::string>::value);
  }
  return is_named;
}

// The parameters that get a gradient from the pairs whose flag is `wanted`.
TensorSet reached_by(const Objective& objective, const std::vector<bool>& flags, bool wanted) {
  std::vector<ValueId> values;
  for (size_t pair = 0; pair < flags.size(); ++pair) {
    if (flags[pair] == wanted) {
      values.append_range(objective.differentiated(&objective.loss_of(pair)));
    }
  }
  TensorSet reached;
  const Graph& graph = objective.graph();
  for (const auto& [node, is_reached] : std::views::zip(graph.nodes, gets_gradient_from(graph, values))) {
    if (is_reached && node.layer) {
      reached.insert(node.layer->own_parameters());
    }
  }
  return reached;
}

std::map<std::vector<bool>, std::vector<OptimizedTensor*>> tensors_to_split(const Objective& objective,
                                                                            OptimizerSet& optimizers) {
  std::map<std::vector<bool>, std::vector<OptimizedTensor*>> by_pairs;
  for (ParameterGroup& group : optimizers.groups()) {
    const std::vector<bool> pairs = pairs_named(group.rule().separate_losses(), objective);
    const TensorSet by_those = reached_by(objective, pairs, true);
    const TensorSet by_others = reached_by(objective, pairs, false);
    for (OptimizedTensor& tensor : group.tensors()) {
      if (by_those.contains(tensor.value) && by_others.contains(tensor.value)) {
        by_pairs[pairs].push_back(&tensor);
      }
    }
  }
  return by_pairs;
}

}  // namespace

GradientParts::GradientParts(const Objective& objective, OptimizerSet optimizers, const Execution& execution)
    : optimizers_(std::move(optimizers)), group_(execution.group) {
  for (const auto& [pairs, tensors] : tensors_to_split(objective, optimizers_)) {
    Split& split =
        splits_.emplace_back(at::tensor(std::vector<float>(pairs.begin(), pairs.end())).to(execution.device));
    int64_t numbers = 0;
    for (const OptimizedTensor* tensor : tensors) {
      numbers += tensor->value.numel();
    }
    split.joined = at::zeros({numbers}, split.is_separate.options());
    for (OptimizedTensor* tensor : tensors) {
      numbers -= tensor->value.numel();
      tensor->gradient_part =
          split.joined.as_strided(tensor->value.sizes(), tensor->value.strides(), numbers);
      split.tensors.push_back(tensor->value);
      split.parts.push_back(tensor->gradient_part);
    }
  }
}

GradientParts::~GradientParts() {
  for (ParameterGroup& group : optimizers_.groups()) {
    for (OptimizedTensor& tensor : group.tensors()) {
      tensor.gradient_part.reset();
    }
  }
}

void GradientParts::begin_step() const {
  for (const Split& split : splits_) {
    split.joined.zero_();
  }
}

void GradientParts::add(const at::Tensor& sums, const at::Tensor& factors) const {
  for (const Split& split : splits_) {
    const Tensors found =
        torch::autograd::grad({sums}, split.tensors, {factors * split.is_separate},
                              /*retain_graph=*/true, /*create_graph=*/false, /*allow_unused=*/true);
    for (const auto& [part, gradient] : std::views::zip(split.parts, found)) {
      if (gradient.defined()) {
        part.add_(gradient);
      }
    }
  }
}

void GradientParts::sum_over_processes() const {
  for (const Split& split : splits_) {
    group_.sum(split.joined);
  }
}

}  // namespace retort
