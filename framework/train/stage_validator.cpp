#include "train/stage_validator.h"

#include "core/dotted_names.h"
#include "optim/saved_state.h"
#include "weights/run_weights.h"

namespace retort {
namespace {

std::optional<double> mean_of(const std::vector<Score>& scores, std::string_view metric) {
  double sum = 0;
  for (const Score& score : scores) {
    const std::optional<double> value = score.value(metric);
    if (!value) {
      return std::nullopt;
    }
    sum += *value;
  }
  return sum / static_cast<double>(scores.size());
}

}  // namespace

StageValidator::StageValidator(const Stage& stage, const std::optional<EmaConfig>& ema) : stage_(stage) {
  for (const auto& model : stage.roles.training) {
    records_[model->name] = {};
    if (ema) {
      averages_.try_emplace(model->name, model->full_state(), ema->decay, ema->warmup);
      records_[ema_name(model->name)] = {};
    }
  }
}

void StageValidator::update_averages(const Learner& learner) {
  for (auto& [name, average] : averages_) {
    if (find_model(learner.models, name) != nullptr) {
      average.update();
    }
  }
}

// Only buffers can differ between the processes.
void StageValidator::take_over_leaders_statistics() const {
  const ProcessGroup& group = stage_.execution.group;
  TensorSet buffers;
  for (const Node& node : stage_.roles.graph.nodes) {
    if (node.training) {
      buffers.insert(node.layer->own_buffers());
      group.broadcast(node.layer->own_buffers());
    }
  }
  for (const auto& [model, average] : averages_) {
    NamedTensors averaged = buffers.members_among(find_model(stage_.roles.training, model)->full_state());
    for (auto& [name, tensor] : averaged) {
      tensor = average.averages().at(name);
    }
    group.broadcast(averaged);
  }
}

std::vector<Score> StageValidator::validate(const Learner& learner) {
  auto scorers = stage_.validation.scorers | std::views::filter([&](const Scorer& scorer) {
                   return find_model(learner.models, scorer.model()) != nullptr;
                 });
  std::vector<Score> scores;
  scores.reserve(records_.size());
  for (const Scorer& scorer : scorers) {
    scores.push_back(scorer.run(stage_.execution));
  }
  stage_.optimizers->part_for(learner.trainable)
      .report(mean_of(scores, "loss").value_or(NAN), mean_of(scores, "top1"));
  for (const Scorer& scorer : scorers) {
    if (averages_.contains(scorer.model())) {
      scores.push_back(score_average(scorer, require_model(stage_.roles.training, scorer.model()),
                                     averages_.at(scorer.model()).averages(), stage_.execution));
    }
  }
  const double margin = stage_.validation.early_stopping.value_or(EarlyStoppingConfig{}).min_delta;
  for (const Score& score : scores) {
    Record& record = records_.at(score.model);
    record = score.merit() > record.best_merit + margin
                 ? Record{score.merit(), 0}
                 : Record{record.best_merit, record.validations_since + 1};
  }
  return scores;
}

bool StageValidator::has_stalled(const Learner& learner) const {
  const auto& stopping = stage_.validation.early_stopping;
  const auto improves = [&](const std::string& name) {
    return records_.contains(name) && records_.at(name).validations_since < stopping->patience;
  };
  return stopping && !learner.models.empty() && std::ranges::none_of(learner.models, [&](const auto& model) {
           return improves(model->name) || improves(ema_name(model->name));
         });
}

NamedTensors StageValidator::state() const {
  NamedTensors state;
  for (const auto& [model, average] : averages_) {
    insert_with_prefix(state, ema_prefix(model), average.state());
  }
  for (const auto& [model, record] : records_) {
    state[join_path("best_merit", model)] = number_tensor(record.best_merit);
    state[join_path("validations_since_best", model)] = count_tensor(record.validations_since);
  }
  return state;
}

void StageValidator::restore(const NamedTensors& state) {
  for (auto& [model, average] : averages_) {
    NamedTensors saved = strip_prefix(state, ema_prefix(model));
    // An adaptation that only a fork's later stages bring has no saved average.
    for (const auto& [name, tensor] : average.state()) {
      if (!saved.contains(name) || saved.at(name).sizes() != tensor.sizes()) {
        saved[name] = tensor;
      }
    }
    average.restore(saved);
  }
  for (auto& [model, record] : records_) {
    record = {saved_number(state, join_path("best_merit", model)),
              saved_count(state, join_path("validations_since_best", model))};
  }
}

}  // namespace retort
