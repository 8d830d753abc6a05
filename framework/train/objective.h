#pragma once

#include "data/dataset.h"
#include "losses/loss.h"
#include "metrics/metrics_log.h"
#include "nn/tensor_set.h"
#include "passes/design.h"

namespace retort {

struct LossValues {
  // With the weights.
  double total = 0;
  // Without them.
  NamedNumbers terms;
};

// A stage's losses, bound to the graph that computes what they read. Its vectors have one entry for
// each pair of each term.
class Objective {
 public:
  // The losses' own modules draw their first weights from `key`.
  Objective(NamedList<std::shared_ptr<Loss>> losses, Design& design, const DataInfo& data, RandomKey key);

  // In eval mode, with no gradients.
  const Graph& graph() const { return graph_; }
  const NamedList<std::shared_ptr<Loss>>& losses() const { return losses_; }
  // Each input and target as the config names it, before any module of the loss's own.
  const std::vector<std::pair<Node, Node>>& hooked() const { return hooked_; }

  // Of the terms at these places alone.
  Objective part(const std::vector<size_t>& terms) const;
  // Those of a graph's outputs that such a part reads. The graph is this one, or a rewrite of it.
  std::vector<ValueId> outputs_for(const std::vector<size_t>& terms, const Graph& graph) const;

  // The graph's values that losses read as their input; and those that get a gradient, of one term or all.
  std::vector<ValueId> inputs() const;
  std::vector<ValueId> differentiated(const Loss* only = nullptr) const;
  // Whether all that reads a value is a loss that takes its softmax.
  bool only_softens(ValueId value) const;

  // The losses' own tensors, under their terms' names.
  NamedTensors parameters() const;
  NamedTensors state() const;

  // Refuses other data, if it has classes that the losses cannot take.
  void check_classes(std::optional<int64_t> num_classes) const;

  // Adds what else the graph reads. A batch with no unlabelled samples, as in validation, stands in for them.
  Batch complete(Batch batch, const LossCall& call) const;
  // The batch's share of the denominators.
  at::Tensor counts(const Batch& batch) const;
  // The sums over the batch, given the graph's outputs.
  at::Tensor sums(const Tensors& outputs, const Batch& batch, const LossCall& call) const;
  at::Tensor denominators(const at::Tensor& total_counts) const;
  // What each mean is multiplied by in the total.
  at::Tensor weights(const LossCall& call) const;
  LossValues values(const at::Tensor& means, const LossCall& call) const;

  int64_t size() const { return std::ssize(pairs_); }
  const std::string& term_of(size_t pair) const { return losses_[pairs_[pair].term].name; }
  const Loss& loss_of(size_t pair) const { return *losses_[pairs_[pair].term].value; }
  const LossPair& shapes_of(size_t pair) const { return pairs_[pair].shapes; }

 private:
  struct Pair {
    size_t term;
    LossPair shapes;
  };

  Objective() = default;

  std::vector<HookedPair> hook(const Loss& loss, Design& design);
  at::Tensor by_pair(const std::function<at::Tensor(size_t)>& entry) const;

  NamedList<std::shared_ptr<Loss>> losses_;
  std::vector<std::pair<Node, Node>> hooked_;
  std::vector<Pair> pairs_;
  // Its outputs are each pair's input and target in turn.
  Graph graph_;
  ScheduledEntries scheduled_entries_;
};

}  // namespace retort
