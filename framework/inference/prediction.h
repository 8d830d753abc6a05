#pragma once

#include "inference/evaluation.h"

namespace retort {

struct Prediction {
  // The sample's place in its dataset.
  int64_t sample = 0;
  // The likeliest first.
  std::span<const int64_t> classes;
  std::span<const float> probabilities;
};

// Visits the samples in order. A graph whose one output is no row of class scores for each is a Mistake.
void predict(const Graph& graph, const Execution& execution, const EvaluationData& data, int64_t most_classes,
             const std::function<void(const Prediction&)>& visit);

}  // namespace retort
