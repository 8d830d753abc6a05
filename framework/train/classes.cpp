#include "train/classes.h"

#include "core/log.h"

namespace retort {
namespace {

constexpr int64_t kMostNumberedClasses = 1'000'000;

// Names that all differ may be another spelling of the same classes. With some in common they are not.
void check_same_classes(const Named<ModelConfig>& model, const std::vector<std::string>& names) {
  const std::optional<WeightsSource>& weights = model.value.weights;
  const std::vector<std::string> own = model.value.standing_classes().names;
  if (own.size() != names.size() || !weights || !weights->skip.empty() || !weights->modules.empty()) {
    return;
  }
  if (may_be_synonyms(own, names)) {
    log_info("{}'s classes have other names than the data's, so '{}' is taken for '{}', and so on",
             model.name, own.front(), names.front());
  }
  const std::set<std::string> folded = in_lower_case(own);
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

std::set<std::string> in_lower_case(const ClassNames& names) {
  return names | std::views::transform(lower_case) | std::ranges::to<std::set>();
}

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

std::optional<ClassNames> order_by_value(const ClassNames& names, int64_t classes) {
  std::map<int64_t, std::string> by_value;
  for (const std::string& name : names) {
    const int64_t value = parse_integer(name).value_or(-1);
    if (value < 0 || value >= kMostNumberedClasses || !by_value.emplace(value, name).second) {
      return std::nullopt;
    }
    classes = std::max(classes, value + 1);
  }
  ClassNames order;
  for (int64_t value = 0; value < classes; ++value) {
    order.push_back(by_value.contains(value) ? by_value.at(value) : std::to_string(value));
  }
  return order;
}

bool may_be_synonyms(const ClassNames& some, const ClassNames& others) {
  const std::set<std::string> folded = in_lower_case(some);
  return !some.empty() && some.size() == others.size() &&
         std::ranges::none_of(others,
                              [&](const std::string& name) { return folded.contains(lower_case(name)); });
}

std::vector<const Named<ModelConfig>*> by_seniority(const ExperimentConfig& config) {
  std::vector<const Named<ModelConfig>*> models;
  std::ranges::transform(config.models, std::back_inserter(models), [](const auto& model) { return &model; });
  std::ranges::stable_partition(models, [](const auto* model) { return model->name.starts_with("teacher"); });
  return models;
}

int64_t classes_for(const Named<ModelConfig>& model, const ExperimentConfig& config, const Dataset* data,
                    bool has_labels) {
  const DataInfo info = data != nullptr ? data->info() : DataInfo{};
  if (const ClassNames names = data != nullptr ? data->class_names() : ClassNames{}; !names.empty()) {
    check_same_classes(model, names);
    return std::ssize(names);
  }
  // Labels that are numbers need not reach the last of a pretrained model's classes.
  const int64_t seen = info.num_classes.value_or(0);
  // The subfolders of unlabelled photos need not be classes.
  const bool is_silent = seen == 0 || (!has_labels && data->type == "image_folder");
  std::vector<const Named<ModelConfig>*> sources = by_seniority(config);
  sources.insert(sources.begin(), &model);
  for (const auto* source : sources) {
    const int64_t known = source->value.classes.count;
    const int64_t count = known > 0 || is_silent ? source->value.num_classes().value_or(known) : 0;
    if (count > 0 && (!has_labels || (info.knows_all_classes ? count == seen : count >= seen))) {
      return count;
    }
  }
  return seen;
}

ConfigNode as_trained(ConfigNode model) {
  if (const ConfigNode* trained = model.find("trained_classes")) {
    model.set("classes", ConfigNode(*trained));
    model.erase("trained_classes");
  }
  return model;
}

}  // namespace retort
