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

Batch two_samples(const Dataset& dataset, c10::Device device);
// Two samples, on which graphs are recorded, with the entries that tell `ModelInput` what they are.
Batch example_batch(const Dataset& dataset);

// Why `output`, recorded on the dataset's example, is no set of class scores for its labels; or "" if it is.
std::string why_not_class_scores(const ValueInfo& output, const Dataset& dataset);

struct Classification {
  // Only `samples`, unless labels were used.
  Score score;
  // The best class for each sample or real token of this process's share.
  at::Tensor guesses;
};

// Runs a graph whose one output is class scores.
Classification classify(const Graph& graph, const Execution& execution, const EvaluationData& data,
                        bool uses_labels);

// The percentage of equal guesses, over all the processes' shares.
double agreement(const at::Tensor& guesses, const at::Tensor& others, const Execution& execution);

}  // namespace retort
