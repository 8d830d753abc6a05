#include "train/scorer.h"

#include <c10/util/ScopeExit.h>

#include "passes/pruning.h"
#include "runtime/program.h"

namespace retort {
namespace {

const ValueInfo& output_of(const Graph& graph) { return graph.nodes[graph.outputs.front()].info; }

// Scheduled weights and temperatures stand at their final values, so that scores of all epochs compare.
Score score_loss(const Objective& objective, const Execution& execution, const EvaluationData& data) {
  LossCall call(execution.device, std::numeric_limits<int64_t>::max());
  call.move_to(std::numeric_limits<double>::max(), std::numeric_limits<int64_t>::max());
  const Program program(objective.graph(), execution);
  const at::Tensor totals = at::zeros({2, objective.size()}, at::device(execution.device).dtype(at::kDouble));
  const int64_t samples = data.for_own_batches(execution, [&](const Batch& batch) {
    totals[0] += objective.sums(program.run(objective.complete(batch, call)), batch, call);
    totals[1] += objective.counts(batch);
  });
  execution.group.sum(totals);
  return {{},
          samples,
          {{"loss", objective.values(totals[0] / objective.denominators(totals[1]), call).total, {}}}};
}

}  // namespace

const at::Tensor& Guesses::of(const Execution& execution) {
  if (!classes.defined()) {
    classes = classify(graph, execution, data, /*uses_labels=*/false).guesses;
  }
  return classes;
}

Graph output_graph(const std::shared_ptr<Model>& model, const Redesign& redesign, const Batch& example) {
  Design design({model}, {{model->name, redesign}}, example);
  return design.graph_for({design.output(*model)});
}

bool ends_as_the_model_does(const std::shared_ptr<Model>& model, const Graph& redesigned,
                            const Dataset& dataset) {
  const Shape shape = output_of(redesigned).shape;
  bool matches = shape.size() == 2 && shape[1] == dataset.info().num_classes;
  // The plain model need not fit the data that its redesign is for.
  Mistakes().attempt({}, [&] {
    matches = matches || shape == output_of(output_graph(model, {}, example_batch(dataset))).shape;
  });
  return matches;
}

NamedTensors parameters_in(const Graph& graph, const Model& model) {
  return tensors_used(graph).members_among(model.full_parameters());
}

std::string Scorer::add_accuracy(const std::shared_ptr<Model>& model, const Redesign& redesign) {
  Graph graph = output_graph(model, redesign, example_batch(*data_.dataset));
  std::string obstacle = why_not_class_scores(output_of(graph), *data_.dataset);
  if (obstacle.empty() && !redesign.sequential.empty() &&
      !ends_as_the_model_does(model, graph, *data_.dataset)) {
    obstacle = "its redesign ends in features";
  }
  if (obstacle.empty()) {
    parameters_ = parameters_in(graph, *model);
    graph_ = std::move(graph);
  }
  return obstacle;
}

std::shared_ptr<Guesses> Scorer::keep_guesses(const std::shared_ptr<Model>& model, const Redesign& redesign) {
  Graph graph = graph_ ? *graph_ : output_graph(model, redesign, example_batch(*data_.dataset));
  if (const std::string& axes = output_of(graph).axes; graph_ || axes == "NC" || axes == "NTC") {
    own_guesses_ = std::make_shared<Guesses>(std::move(graph), data_);
  }
  return own_guesses_;
}

bool Scorer::add_agreement(const std::shared_ptr<Model>& model, const Redesign& redesign,
                           std::shared_ptr<Guesses> teacher) {
  guessing_ = graph_ ? *graph_ : output_graph(model, redesign, example_batch(*data_.dataset));
  if (output_of(guessing_).shape == output_of(teacher->graph).shape) {
    teacher_guesses_ = std::move(teacher);
  }
  return teacher_guesses_ != nullptr;
}

void Scorer::add_stage_loss(std::shared_ptr<const Objective> objective) {
  const Batch example = example_batch(*data_.dataset);
  const at::NoGradGuard no_gradients;
  try {
    objective->check_classes(data_.dataset->info().num_classes);
    const LossCall call;
    objective->sums(Program(objective->graph(), {.optimize = false}).run(objective->complete(example, call)),
                    example, call);
  } catch (const std::exception& error) {
    throw Mistake(fmt::format("the stage's losses cannot be computed on '{}', whose samples have shape [{}]",
                              data_.name, fmt::join(example.at("inputs").sizes().slice(1), ", ")),
                  message_of(error));
  }
  objective_ = std::move(objective);
  ranked_by_ = "loss";
}

void Scorer::rank_by(const Located<std::string>& metric) {
  if (metric.value == "agreement" && !teacher_guesses_) {
    throw Mistake(metric.where,
                  fmt::format("no frozen model in this stage scores the same classes as {}", model_));
  }
  if (!has_accuracy() && metric.value != "loss" && metric.value != "agreement") {
    throw Mistake(metric.where,
                  fmt::format("{} has no {} in this stage, only its loss", model_, metric.value));
  }
  ranked_by_ = metric.value;
}

Score Scorer::run(const Execution& execution) const {
  const at::NoGradGuard no_gradients;
  auto [score, guesses] = graph_ || teacher_guesses_
                              ? classify(graph_ ? *graph_ : guessing_, execution, data_, has_accuracy())
                              : Classification{};
  if (own_guesses_) {
    own_guesses_->classes = guesses;
  }
  if (objective_) {
    std::erase_if(score.values, [](const Named<double>& value) { return value.name == "loss"; });
    const Score loss = score_loss(*objective_, execution, data_);
    score.samples = loss.samples;
    score.values.push_back(loss.values.front());
  }
  if (teacher_guesses_) {
    score.values.push_back({"agreement", agreement(guesses, teacher_guesses_->of(execution), execution), {}});
  }
  score.model = model_;
  score.ranked_by = ranked_by_;
  return score;
}

Score score_average(const Scorer& scorer, const Model& model, const NamedTensors& averages,
                    const Execution& execution) {
  const at::NoGradGuard no_gradients;
  const NamedTensors live = model.full_state();
  NamedTensors own;
  for (const auto& [name, tensor] : live) {
    own[name] = tensor.clone();
  }
  const auto fill = [&](const NamedTensors& values) {
    for (const auto& [name, tensor] : live) {
      tensor.copy_(values.at(name));
    }
  };
  const auto put_back = c10::make_scope_exit([&] { fill(own); });
  fill(averages);
  Score score = scorer.run(execution);
  score.model = ema_name(model.name);
  return score;
}

}  // namespace retort
