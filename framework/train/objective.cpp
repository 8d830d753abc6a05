#include "train/objective.h"

#include "core/dotted_names.h"
#include "passes/pruning.h"

namespace retort {
namespace {

// The only entry stands for each place.
const Located<std::string>& name_at(const std::vector<Located<std::string>>& names, size_t place) {
  return names[std::min(place, names.size() - 1)];
}

void check_same_samples(const HookedPair& pair, const Location& where) {
  const auto describe = [](Value value) {
    return value.info().rows.empty() ? "the dataset's samples" : fmt::format("'{}'", value.info().rows);
  };
  if (pair.input.info().rows != pair.target.info().rows) {
    throw Mistake(where,
                  fmt::format("the input has a row for each of {}, but the target for each of {}",
                              describe(pair.input), describe(pair.target)),
                  "run both models on one input, as in student(unlabelled) and teacher(unlabelled)");
  }
}

}  // namespace

Objective::Objective(NamedList<std::shared_ptr<Loss>> losses, Design& design, const DataInfo& data,
                     RandomKey key)
    : losses_(std::move(losses)) {
  Mistakes mistakes;
  Values outputs;
  LossPair shapes{.input = {}, .target = {}, .num_classes = data.num_classes, .samples = data.size};
  if (design.recorder().example().contains("labels")) {
    shapes.labels = design.value({"labels", {}}).info();
  }
  for (size_t term = 0; term < losses_.size(); ++term) {
    const std::string& name = losses_[term].name;
    Loss& loss = *losses_[term].value;
    std::vector<HookedPair> pairs;
    mistakes.attempt(loss.where, [&] {
      pairs =
          loss.connect_all(hook(loss, design), {*loss.modules, join_path("losses", name), key.child(name)});
    });
    for (shapes.index = 0; shapes.index < pairs.size(); ++shapes.index) {
      const auto [input, target] = pairs[shapes.index];
      shapes.input = input.info();
      shapes.target = target.info();
      shapes.target_is_labels = design.recorder().graph().nodes[target.id].name == "labels";
      mistakes.attempt(loss.inputs.size() > 1 ? name_at(loss.inputs, shapes.index).where : loss.where,
                       [&] { loss.prepare(shapes); });
      pairs_.push_back({term, shapes});
      outputs.append_range(std::array{input, target});
    }
  }
  mistakes.raise();
  graph_ = design.graph_for(outputs);
  scheduled_entries_ = design.scheduled_entries();
}

// A loss without a target has its input in that place.
std::vector<HookedPair> Objective::hook(const Loss& loss, Design& design) {
  Mistakes mistakes;
  const auto value_of = [&](const Located<std::string>& name) {
    Value value;
    mistakes.attempt(loss.where,
                     [&] { value = loss.reads_parameters() ? design.parameters(name) : design.value(name); });
    return value;
  };
  std::vector<HookedPair> pairs(std::max(loss.inputs.size(), loss.targets.size()));
  for (size_t place = 0; place < pairs.size(); ++place) {
    pairs[place].input = value_of(name_at(loss.inputs, place));
    pairs[place].target = value_of(name_at(loss.targets.empty() ? loss.inputs : loss.targets, place));
  }
  mistakes.raise();
  const std::vector<Node>& nodes = design.recorder().graph().nodes;
  for (const HookedPair& pair : pairs) {
    check_same_samples(pair, loss.where);
    hooked_.emplace_back(nodes[pair.input.id], nodes[pair.target.id]);
  }
  return pairs;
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
  chosen.scheduled_entries_ = scheduled_entries_;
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

bool Objective::only_softens(ValueId value) const {
  for (size_t output = 0; output < graph_.outputs.size(); ++output) {
    if (graph_.outputs[output] == value && (output % 2 == 0 || !loss_of(output / 2).softens_target())) {
      return false;
    }
  }
  return std::ranges::none_of(graph_.nodes,
                              [&](const Node& node) { return std::ranges::contains(node.inputs, value); });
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

Batch Objective::complete(Batch batch, const LossCall& call) const {
  batch.try_emplace(kUnlabelled, batch.at("inputs"));
  for (const auto& [entry, number] : scheduled_entries_) {
    batch[entry] = call.value_of(*number);
  }
  return batch;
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
