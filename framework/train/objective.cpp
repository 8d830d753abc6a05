#include "train/objective.h"

#include "passes/pruning.h"

namespace retort {

Objective::Objective(NamedList<std::shared_ptr<Loss>> losses, Design& design,
                     std::optional<int64_t> num_classes)
    : losses_(std::move(losses)) {
  Mistakes mistakes;
  Values outputs;
  for (size_t term = 0; term < losses_.size(); ++term) {
    Loss& loss = *losses_[term].value;
    for (size_t index = 0; index < loss.inputs.size(); ++index) {
      const Located<std::string>& input = loss.inputs[index];
      const Located<std::string>& target = loss.targets[std::min(index, loss.targets.size() - 1)];
      const auto hook = [&](const Located<std::string>& name) {
        return mistakes.attempt(loss.where, [&] { outputs.push_back(design.value(name)); });
      };
      const bool has_input = hook(input);
      if (hook(target) && has_input) {
        pairs_.push_back(
            {term,
             {outputs.rbegin()[1].info(), outputs.back().info(), target.value == "labels", num_classes}});
        mistakes.attempt(loss.inputs.size() > 1 ? input.where : loss.where,
                         [&] { loss.prepare(pairs_.back().shapes); });
      }
    }
  }
  mistakes.raise();
  graph_ = design.graph_for(outputs);
}

Objective Objective::part(const std::vector<size_t>& terms) const {
  Objective chosen;
  for (const size_t term : terms) {
    for (const Pair& pair : pairs_) {
      if (pair.term == term) {
        chosen.pairs_.push_back({chosen.losses_.size(), pair.shapes});
      }
    }
    chosen.losses_.push_back(losses_[term]);
  }
  chosen.graph_ = prune({graph_.nodes, outputs_for(terms, graph_)});
  return chosen;
}

std::vector<ValueId> Objective::outputs_for(const std::vector<size_t>& terms, const Graph& graph) const {
  std::vector<ValueId> values;
  for (const size_t term : terms) {
    for (size_t output = 0; output < graph.outputs.size(); ++output) {
      if (pairs_[output / 2].term == term) {
        values.push_back(graph.outputs[output]);
      }
    }
  }
  return values;
}

std::vector<ValueId> Objective::inputs() const {
  std::vector<ValueId> values;
  values.reserve(pairs_.size());
  for (size_t pair = 0; pair < pairs_.size(); ++pair) {
    values.push_back(graph_.outputs[2 * pair]);
  }
  return values;
}

std::vector<ValueId> Objective::differentiated(const Loss* only) const {
  std::vector<ValueId> values;
  for (size_t output = 0; output < graph_.outputs.size(); ++output) {
    const Loss& loss = loss_of(output / 2);
    if ((only == nullptr || only == &loss) && (output % 2 == 0 || !loss.detach)) {
      values.push_back(graph_.outputs[output]);
    }
  }
  return values;
}

NamedTensors Objective::parameters() const {
  NamedTensors parameters;
  for (const auto& term : losses_) {
    insert_with_prefix(parameters, term.name, term.value->parameters());
  }
  return parameters;
}

NamedTensors Objective::state() const {
  NamedTensors state = parameters();
  for (const auto& term : losses_) {
    insert_with_prefix(state, term.name, term.value->buffers());
  }
  return state;
}

void Objective::check_classes(std::optional<int64_t> num_classes) const {
  for (auto [term, shapes] : pairs_) {
    if (shapes.target_is_labels && std::exchange(shapes.num_classes, num_classes) < num_classes) {
      losses_[term].value->prepare(shapes);
    }
  }
}

at::Tensor Objective::by_pair(const std::function<at::Tensor(size_t)>& entry) const {
  Tensors entries;
  for (size_t pair = 0; pair < pairs_.size(); ++pair) {
    entries.push_back(entry(pair));
  }
  return at::stack(entries);
}

at::Tensor Objective::counts(const Batch& batch) const {
  return by_pair([&](size_t pair) { return loss_of(pair).count(pairs_[pair].shapes, batch); });
}

at::Tensor Objective::sums(const Tensors& outputs, const Batch& batch, const LossCall& call) const {
  return by_pair([&](size_t pair) {
    return loss_of(pair).sum(pairs_[pair].shapes, outputs[2 * pair], outputs[2 * pair + 1], batch, call);
  });
}

at::Tensor Objective::denominators(const at::Tensor& total_counts) const {
  return by_pair([&](size_t pair) { return loss_of(pair).denominator(total_counts[pair]); });
}

at::Tensor Objective::weights(const LossCall& call) const {
  return by_pair([&](size_t pair) { return call.value_of(loss_of(pair).weight); });
}

LossValues Objective::values(const at::Tensor& means, const LossCall& call) const {
  LossValues values;
  for (const auto& term : losses_) {
    values.terms.emplace_back(term.name, 0);
  }
  const at::Tensor numbers = means.to(at::kCPU, at::kDouble);
  for (size_t pair = 0; pair < pairs_.size(); ++pair) {
    const double mean = numbers.const_data_ptr<double>()[pair];
    values.terms[pairs_[pair].term].second += mean;
    values.total += call.host_value_of(loss_of(pair).weight) * mean;
  }
  return values;
}

}  // namespace retort
