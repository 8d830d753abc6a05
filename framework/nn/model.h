#pragma once

#include <map>

#include "nn/adaptation.h"
#include "nn/module_tree.h"
#include "nn/preprocessing.h"

namespace retort {

// A model of an experiment, with the adaptations that stages have hung on it.
struct Model {
  std::string name;
  std::shared_ptr<Module> root;
  RandomKey init_key;
  ModelInput input = {};

  // The adaptations' modules are children of this holder, which never runs itself.
  std::shared_ptr<Module> adaptations = std::make_shared<Sequential>();
  std::map<std::string, std::shared_ptr<Adaptation>> adaptation_configs = {};

  // The plain model's tensors and its adaptations', whose names cannot clash.
  NamedTensors full_state() const;
  NamedTensors full_parameters() const;

  // A module or adaptation by dotted path, in which indices may be negative. The empty path is the model.
  // An unknown path is a Mistake that suggests the nearest.
  PlacedModule find(const std::string& path, const Location& where = {}) const;

  // Like `find`, but the path may end in `instance(Type)`, for every module of that type under it.
  std::vector<PlacedModule> select(const std::string& pattern, const Location& where = {}) const;
};

using Models = std::vector<std::shared_ptr<Model>>;

Model* find_model(const Models& models, std::string_view name);
// An unknown name is a Mistake.
Model& require_model(const Models& models, std::string_view name, const Location& where = {});

// "student.layer1.0" as "student" and "layer1.0"; "student@input" as "student" and "@input";
// "student(unlabelled)" as "student" and "(unlabelled)".
std::pair<std::string, std::string> split_model_name(const std::string& name);

}  // namespace retort
