#include "nn/model.h"

#include "core/dotted_names.h"
#include "core/text.h"

namespace retort {
namespace {

constexpr std::string_view kInstance = "instance(";

const Module::Child* find_child(const Module& parent, const std::string& segment) {
  const auto& children = parent.children();
  const auto index = segment.starts_with('-') ? parse_integer(segment) : std::nullopt;
  const std::string name = index ? std::to_string(std::ssize(children) + *index) : segment;
  const auto child = std::ranges::find(children, name, &Module::Child::name);
  return child != children.end() ? &*child : nullptr;
}

Mistake unknown_module(const Model& model, const std::string& path, const Location& where) {
  std::vector<std::string> paths;
  for (const auto& holder : {model.root, model.adaptations}) {
    for (const PlacedModule& placed : modules_of(*holder)) {
      paths.push_back(placed.path);
    }
  }
  std::erase(paths, "");
  const std::string nearest =
      suggest(is_within(path, model.name) ? split_model_name(path).second : path, paths);
  return {where, fmt::format("{} has no module '{}'", model.name, path),
          fmt::format("{} `retort inspect --config {} --model {}` lists them all", nearest,
                      where.line > 0 ? where.file : "FILE", model.name)};
}

}  // namespace

NamedTensors Model::full_state() const {
  NamedTensors state = state_of(*root);
  state.merge(state_of(*adaptations));
  return state;
}

NamedTensors Model::full_parameters() const {
  NamedTensors parameters = parameters_of(*root);
  parameters.merge(parameters_of(*adaptations));
  return parameters;
}

PlacedModule Model::find(const std::string& path, const Location& where) const {
  PlacedModule found{{}, root.get()};
  for (const std::string& segment : path.empty() ? std::vector<std::string>{} : split(path, '.')) {
    const Module::Child* child = find_child(*found.module, segment);
    if (child == nullptr && found.path.empty()) {
      child = find_child(*adaptations, segment);
    }
    if (child == nullptr) {
      throw unknown_module(*this, path, where);
    }
    found = {join_path(found.path, child->name), child->module.get()};
  }
  return found;
}

std::vector<PlacedModule> Model::select(const std::string& pattern, const Location& where) const {
  const size_t start = pattern.rfind(kInstance);
  if (start == std::string::npos || !pattern.ends_with(')') || (start > 0 && pattern[start - 1] != '.')) {
    return {find(pattern, where)};
  }
  const size_t type_start = start + kInstance.size();
  const std::string type = pattern.substr(type_start, pattern.size() - type_start - 1);
  const PlacedModule parent = find(pattern.substr(0, start > 0 ? start - 1 : 0), where);
  std::vector<PlacedModule> matches;
  std::vector<std::string> types;
  for (const auto& [path, module] : modules_of(*parent.module)) {
    if (module->type() == type) {
      matches.push_back({join_path(parent.path, path), module});
    } else if (!std::ranges::contains(types, module->type())) {
      types.push_back(module->type());
    }
  }
  if (matches.empty()) {
    throw Mistake(where, fmt::format("{} has no module of type '{}'", join_path(name, parent.path), type),
                  suggest(type, types));
  }
  return matches;
}

Model* find_model(const Models& models, std::string_view name) {
  const auto found = std::ranges::find(models, name, &Model::name);
  return found != models.end() ? found->get() : nullptr;
}

Model& require_model(const Models& models, std::string_view name, const Location& where) {
  if (Model* model = find_model(models, name)) {
    return *model;
  }
  std::vector<std::string> names;
  std::ranges::transform(models, std::back_inserter(names), &Model::name);
  throw Mistake(where, fmt::format("there is no model '{}'", name), suggest(name, names));
}

std::pair<std::string, std::string> split_model_name(const std::string& name) {
  const size_t end = std::min(name.find_first_of(".@#("), name.size());
  return {name.substr(0, end), name.substr(end + 1 < name.size() && name[end] == '.' ? end + 1 : end)};
}

}  // namespace retort
