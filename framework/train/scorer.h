#pragma once

#include "inference/evaluation.h"
#include "train/objective.h"

namespace retort {

// A fixed model's best classes on a dataset, found once.
struct Guesses {
  Graph graph;
  EvaluationData data;
  at::Tensor classes = {};

  const at::Tensor& of(const Execution& execution);
};

// Scores one model on one dataset, as its weights then are: by accuracy, by a stage's loss, or by both.
class Scorer {
 public:
  Scorer(std::string model, EvaluationData data) : model_(std::move(model)), data_(std::move(data)) {}

  // Adds the metrics of a classifier, unless the output is no set of class scores: then returns why not.
  // Data that the model cannot take is a Mistake.
  std::string add_accuracy(const std::shared_ptr<Model>& model, const Redesign& redesign);
  void drop_accuracy() { graph_.reset(); }
  // Where the model's guesses will be, for others to be compared with. Null if it gives no class scores.
  std::shared_ptr<Guesses> keep_guesses(const std::shared_ptr<Model>& model, const Redesign& redesign);
  // Adds the agreement with these, which are on the same data; or returns false if the outputs do not match.
  bool add_agreement(const std::shared_ptr<Model>& model, const Redesign& redesign,
                     std::shared_ptr<Guesses> teacher);
  // Makes `loss` the stage's, and ranks by it.
  void add_stage_loss(std::shared_ptr<const Objective> objective);
  // A metric that this scorer does not give is a Mistake.
  void rank_by(const Located<std::string>& metric);

  Score run(const Execution& execution) const;

  const std::string& model() const { return model_; }
  const std::string& dataset() const { return data_.name; }
  const std::string& ranked_by() const { return ranked_by_; }
  bool has_accuracy() const { return graph_.has_value(); }
  bool has_stage_loss() const { return objective_ != nullptr; }
  // The parameters that the accuracy rests on.
  const NamedTensors& parameters() const { return parameters_; }

 private:
  std::string model_;
  EvaluationData data_;
  std::optional<Graph> graph_;
  std::shared_ptr<Guesses> own_guesses_;
  std::shared_ptr<Guesses> teacher_guesses_;
  // What is compared with those, even where there are no labels.
  Graph guessing_;
  NamedTensors parameters_;
  std::shared_ptr<const Objective> objective_;
  std::string ranked_by_ = "top1";
};

// The graph of one model's output.
Graph output_graph(const std::shared_ptr<Model>& model, const Redesign& redesign, const Batch& example);

// Those of the model's and its adaptations' parameters that a graph uses.
NamedTensors parameters_in(const Graph& graph, const Model& model);

// Whether a redesign's output is what the model is for, and not features on the way there.
bool ends_as_the_model_does(const std::shared_ptr<Model>& model, const Graph& redesigned,
                            const Dataset& dataset);

// Scores a model with other values in its tensors for the while, under the name of its moving average.
Score score_average(const Scorer& scorer, const Model& model, const NamedTensors& averages,
                    const Execution& execution);

}  // namespace retort
