#pragma once

#include <map>

#include "inference/evaluation.h"
#include "train/experiment_config.h"

namespace retort {

// An experiment's datasets, each loaded when it is first asked for. Classes that have names are numbered as
// a model or the training data has them.
class Datasets {
 public:
  explicit Datasets(const ExperimentConfig& config);

  // Tries this order of classes before any other. If it is binding, a class that it lacks is a Mistake.
  void prefer_classes(const std::vector<std::string>& names, bool is_binding);

  std::shared_ptr<Dataset> load(const Located<std::string>& name);
  // For one whose labels play no part, and so need not fit those of the others.
  std::shared_ptr<Dataset> load_inputs(const Located<std::string>& name);
  EvaluationData for_scoring(const TestConfig& config, int64_t default_batch_size);

  const std::map<std::string, std::shared_ptr<Dataset>>& loaded() const { return loaded_; }

 private:
  void number_classes(const std::string& name, Dataset& dataset);

  NamedList<std::shared_ptr<Dataset>> declared_;
  std::map<std::string, std::shared_ptr<Dataset>> loaded_;
  std::set<std::string> numbered_;
  // For each dataset that is only scored on, the one that is trained on.
  std::map<std::string, Located<std::string>> training_data_;
  std::vector<std::string> preferred_order_;
  bool is_preference_binding_ = false;
  // The models', and then those of the datasets so far.
  std::vector<std::vector<std::string>> known_orders_;
};

// The dataset that sizes a model: the one that its first stage trains on, or else the first of all.
Located<std::string> home_dataset(const ExperimentConfig& config, const std::string& model);

}  // namespace retort
