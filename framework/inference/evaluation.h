#pragma once

#include <functional>
#include <limits>

#include "data/dataset.h"
#include "nn/graph.h"
#include "runtime/execution.h"
#include "weights/checkpoint_info.h"

namespace retort {

// A loaded dataset to score on, in its own order.
struct EvaluationData {
  std::string name;
  std::shared_ptr<const Dataset> dataset;
  int64_t batch_size = 256;
  std::optional<int64_t> workers = std::nullopt;
  int64_t limit = std::numeric_limits<int64_t>::max();
  // Otherwise it is training's, and the trainer gives the advice when memory runs out.
  bool has_own_batch_size = false;

  // Visits this process's share of the batches, which are the same for any number of processes. Returns the
  // number of samples in all shares. Random transforms draw the same every time.
  int64_t for_own_batches(const Execution& execution, const std::function<void(const Batch&)>& visit) const;
};

// Two samples, on which graphs are recorded.
Batch example_batch(const Dataset& dataset, c10::Device device = c10::kCPU);

// Why `output`, recorded on the dataset's example, is no set of class scores for its labels; or "" if it is.
std::string why_not_class_scores(const ValueInfo& output, const Dataset& dataset);

// Scores the graph's one output against the labels.
Score score_classifier(const Graph& graph, const Execution& execution, const EvaluationData& data);

}  // namespace retort
