#include "train/classes.h"

#include "weights/tensor_names.h"

namespace retort {
namespace {

// Names that all differ may be another spelling of the same classes. With some in common they are not.
void check_same_classes(const Named<ModelConfig>& model, const std::vector<std::string>& names) {
  const std::optional<WeightsSource>& weights = model.value.weights;
  const std::vector<std::string> own = model.value.standing_classes().names;
  if (own.size() != names.size() || !weights || !weights->skip.empty() || !weights->modules.empty()) {
    return;
  }
  std::set<std::string> folded;
  std::ranges::transform(own, std::inserter(folded, folded.end()), lower_case);
  for (size_t index = 0; index < names.size(); ++index) {
    const std::string name = lower_case(names[index]);
    if (folded.contains(name) && name != lower_case(own[index])) {
      throw Mistake(model.where,
                    fmt::format("class {} is '{}' for {}, but '{}' in the data", index, own[index],
                                model.name, names[index]),
                    "give the data the model's classes, or leave its head out with `skip` under `weights`");
    }
  }
}

}  // namespace

std::optional<std::vector<std::string>> order_with(std::vector<std::string> order,
                                                   const std::vector<std::string>& names) {
  std::multimap<std::string, size_t> places;
  for (size_t index = 0; index < order.size(); ++index) {
    places.emplace(lower_case(order[index]), index);
  }
  const std::set<std::string> exact(order.begin(), order.end());
  for (const std::string& name : names) {
    if (exact.contains(name)) {
      continue;
    }
    const std::string folded = lower_case(name);
    if (places.count(folded) != 1 || std::ranges::contains(names, order[places.find(folded)->second])) {
      return std::nullopt;
    }
    order[places.find(folded)->second] = name;
  }
  return order;
}

std::vector<const ModelConfig*> by_seniority(const ExperimentConfig& config) {
  std::vector<const ModelConfig*> models;
  for (const bool teachers : {true, false}) {
    for (const auto& [name, model, where] : config.models) {
      if (name.starts_with("teacher") == teachers) {
        models.push_back(&model);
      }
    }
  }
  return models;
}

KnownClasses classes_for(const Named<ModelConfig>& model, const ExperimentConfig& config, const Dataset* data,
                         bool has_labels) {
  const DataInfo info = data != nullptr ? data->info() : DataInfo{};
  if (const std::vector<std::string> names =
          data != nullptr ? data->class_names() : std::vector<std::string>{};
      !names.empty()) {
    check_same_classes(model, names);
    return {names, std::ssize(names)};
  }
  // Labels that are numbers need not reach the last of a pretrained model's classes.
  const int64_t seen = info.num_classes.value_or(0);
  std::vector<const ModelConfig*> sources = by_seniority(config);
  sources.insert(sources.begin(), &model.value);
  for (const ModelConfig* source : sources) {
    const KnownClasses known = source->standing_classes();
    const bool fits = !has_labels || (info.knows_all_classes ? known.count == seen : known.count >= seen);
    if (known.count > 0 && fits) {
      return known;
    }
  }
  return {{}, seen};
}

}  // namespace retort
